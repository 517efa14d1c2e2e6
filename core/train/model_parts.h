#pragma once

#include <memory>
#include <vector>

#include "core/laplace/posterior.h"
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
  std::unique_ptr<Posterior> posterior;

  // Leaves the posterior to be conditioned.
  void BuildPosterior();
};

}  // namespace ksztau
