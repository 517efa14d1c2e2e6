#pragma once

#include <memory>
#include <vector>

#include "core/laplace/jacobian.h"

namespace ksztau {

// A Gaussian prior with one precision δ for each block of the Jacobian, and Gaussian noise s.
struct Hyperparameters {
  std::vector<double> precisions;
  double noise = 1;
};

// The Laplace approximation with the Gauss-Newton curvature G = Σ JᵀJ over the training maps: a
// Gaussian over the weights with precision Λ = G/s² + Δ. Call Condition before the rest. The const
// methods may then be called from any thread.
class Posterior {
 public:
  Posterior() = default;
  Posterior(const Posterior&) = delete;
  Posterior& operator=(const Posterior&) = delete;
  virtual ~Posterior() = default;

  virtual void Condition(const Hyperparameters& hyperparameters) = 0;

  // log det Λ − log det Δ.
  virtual double LogDeterminantRatio() const = 0;
  // γ: for each block, how many of its weights the data determine.
  virtual std::vector<double> EffectiveParameters() = 0;
  // J Λ⁻¹ Jᵀ for each map. The noise is not included.
  virtual at::Tensor Variance(const Jacobian& jacobian) const = 0;
};

// The exact G, through matrices of maps × maps or of weights × weights, whichever are smaller.
std::unique_ptr<Posterior> FullPosterior(Jacobian training);

// G as one Kronecker product for each block, at a cost that is linear in the number of maps.
std::unique_ptr<Posterior> KroneckerPosterior(const Jacobian& training);

// The diagonal of G alone.
std::unique_ptr<Posterior> DiagonalPosterior(const Jacobian& training);

}  // namespace ksztau
