#pragma once

#include <cstdint>
#include <vector>

#include "core/laplace/posterior.h"

namespace ksztau {

// For a block that the data say nothing about, or an exact fit, the optimum is at 0 or infinity.
// These bounds keep the matrices well conditioned there. Targets have unit variance.
inline constexpr double kMinPrecision = 1e-3;
inline constexpr double kMaxPrecision = 1e8;
inline constexpr double kMinNoise = 1e-3;

// What the evidence needs to know of the trained weights.
struct FitSummary {
  int64_t maps = 0;
  double squared_error = 0;             // Summed over the training maps.
  std::vector<double> squared_weights;  // |θ|² of each block.
};

// log Z for a posterior that is conditioned on `hyperparameters`. This is Eq. 9 of the paper, with
// the sign of its first term corrected.
double LogEvidence(const Posterior& posterior, const Hyperparameters& hyperparameters,
                   const FitSummary& fit);

// The derivatives of that by each log δ, and last by log s. With `scalar_prior` all blocks have one
// δ, and each gets the derivative by that.
std::vector<double> EvidenceGradient(Posterior& posterior, const Hyperparameters& hyperparameters,
                                     const FitSummary& fit, bool scalar_prior);

// Finds the prior and the noise of the greatest evidence, and leaves `posterior` conditioned on
// them.
Hyperparameters MaximiseEvidence(Posterior& posterior, const FitSummary& fit,
                                 bool scalar_prior = false);

}  // namespace ksztau
