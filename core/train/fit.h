#pragma once

#include <functional>
#include <span>

#include "core/io/tensors.h"
#include "core/nn/head.h"
#include "core/train/trainer.h"

namespace ksztau {

struct Batch {
  at::Tensor features;  // The head's inputs.
  at::Tensor targets;
};

// The loop's whole view of a model and its maps.
struct Lesson {
  Head head{nullptr};
  Tensors transformer_weights{};  // Those that learn.
  int64_t training_maps = 0;
  // Some training maps in one view, with gradients for the transformer's weights.
  std::function<Batch(std::span<const int64_t> maps, int view, int epoch)> training_batch;
  std::function<Batch()> all_training;
  std::function<Batch()> all_validation;
  uint64_t seed = 0;
  std::string run{};  // Tells this run's checkpoint from others'.
};

// Runs the epochs that are left, unless `control` pauses it, and returns all so far. Once they are
// over, the weights are those of the best one. Throws Diverged.
Curve FitWeights(const Lesson& lesson, const Recipe& recipe, const TrainingControl& control);

}  // namespace ksztau
