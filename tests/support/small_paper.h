#pragma once

#include "core/train/trainer.h"

namespace ksztau {

inline constexpr const char* kSmallWeights = KSZTAU_TEST_DATA "/reference/timm.safetensors";

// One of the paper's recipes, with a transformer that fits kSmallWeights.
inline TrainingSpec SmallPaperSpec(const char* recipe, Settings settings) {
  settings.insert({{"patch", "2"},
                   {"width", "4"},
                   {"depths", "2,2,2"},
                   {"heads", "1,2,2"},
                   {"resize", "56"},
                   {"views", "2"}});
  return {.recipe_name = recipe, .settings = settings, .seed = 1, .weights = kSmallWeights};
}

inline Model Finished(const std::optional<Model>& model) {
  if (!model) throw std::runtime_error("training paused");
  return *model;
}

}  // namespace ksztau
