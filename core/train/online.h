#pragma once

#include "core/train/adam.h"
#include "core/train/curve.h"
#include "core/train/head_laplace.h"

namespace ksztau {

// Online Laplace (Immer et al. 2021): the prior and the noise learn from the evidence between
// epochs, and the prior is the head's weight decay meanwhile. Refers to `recipe`.
class OnlinePrior {
 public:
  OnlinePrior(Head head, const Recipe& recipe, int64_t training_maps);

  // Adds the gradient of s² θᵀΔθ / N to that of the mean squared error.
  void AddPenalty() const;
  // The features and errors are the training maps', without dropout.
  OnlineRecord Update(const at::Tensor& features, const at::Tensor& errors);

  Tensors State() const;

 private:
  Hyperparameters Current() const;

  Head head_;
  const Recipe* recipe_;
  int64_t training_maps_;
  std::vector<at::Tensor> covered_;
  at::Tensor logarithms_;  // Of each δ, and last of s.
  Adam optimiser_{Adam::Decay::kPenalty};
};

}  // namespace ksztau
