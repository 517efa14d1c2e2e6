#pragma once

#include <memory>
#include <vector>

#include "core/train/head_laplace.h"
#include "core/train/model.h"
#include "core/train/network.h"

namespace ksztau {

struct Model::Parts {
  ModelCard card;
  Network network{nullptr};
  // The head's inputs for the training maps, on the host. The posterior follows from these, and is
  // far larger.
  torch::Tensor training_features;
  std::vector<int64_t> seen_seeds;  // Sorted.
  std::unique_ptr<HeadLaplace> laplace;

  // From the training features, and the card's prior and noise.
  void BuildPosterior();
  // Freezes the network for predictions.
  void Serve(bool bf16);
};

inline bool MayUseBf16(const Recipe& recipe, const Device& device) {
  return recipe.HasSwin() && recipe.precision == "auto" && device.HasBf16();
}

}  // namespace ksztau
