#pragma once

#include <memory>

#include "core/laplace/evidence.h"
#include "core/nn/head.h"
#include "core/train/recipe.h"

namespace ksztau {

// The weights that the recipe's Laplace approximation covers: one tensor for each δ.
std::vector<at::Tensor> CoveredWeights(const Head& head, const Recipe& recipe);

// The Laplace approximation at a head's present weights, which must not change while it is in use.
// Its posterior starts unconditioned.
class HeadLaplace {
 public:
  // `full` overrides the recipe's structure: see UsesFullPosterior.
  HeadLaplace(Head head, const Recipe& recipe, bool full, const at::Tensor& training_features);

  Posterior& posterior() { return *posterior_; }
  // `errors` are those of the training maps.
  FitSummary Summarise(const at::Tensor& errors) const;
  // Of the head's output, without the noise. fp64, on the host.
  at::Tensor Variance(const at::Tensor& features) const;

 private:
  Jacobian JacobianAt(const at::Tensor& features) const;

  Head head_;
  std::vector<at::Tensor> covered_;
  std::unique_ptr<Posterior> posterior_;
};

}  // namespace ksztau
