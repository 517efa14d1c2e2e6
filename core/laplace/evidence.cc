#include "core/laplace/evidence.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ksztau {
namespace {

constexpr int kMaxIterations = 200;
// On the derivatives of log Z by each log δ and by log s.
constexpr double kGradientTolerance = 1e-2;
// For a block that the data say nothing about, or an exact fit, the optimum is at 0 or infinity.
// These bounds keep the matrices well conditioned there. Targets have unit variance.
constexpr double kMinPrecision = 1e-3;
constexpr double kMaxPrecision = 1e8;
constexpr double kMinNoise = 1e-3;

}  // namespace

double LogEvidence(const Posterior& posterior, const Hyperparameters& hyperparameters,
                   const FitSummary& fit) {
  const double noise_variance = hyperparameters.noise * hyperparameters.noise;
  double twice_negative =
      fit.squared_error / noise_variance + posterior.LogDeterminantRatio() +
      static_cast<double>(fit.maps) * std::log(2 * std::numbers::pi * noise_variance);
  for (size_t i = 0; i < fit.squared_weights.size(); ++i) {
    twice_negative += hyperparameters.precisions[i] * fit.squared_weights[i];
  }
  return -twice_negative / 2;
}

// MacKay's (1992) fixed point: δ = γ/|θ|² and s² = SSE/(N − Σγ).
Hyperparameters MaximiseEvidence(Posterior& posterior, const FitSummary& fit) {
  Hyperparameters current{.precisions = std::vector(fit.squared_weights.size(), 1.0), .noise = 1};
  posterior.Condition(current);
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    const std::vector<double> effective = posterior.EffectiveParameters();
    Hyperparameters next = current;
    auto freedom = static_cast<double>(fit.maps);
    double gradient = 0;
    for (size_t i = 0; i < effective.size(); ++i) {
      const double squared = fit.squared_weights[i];
      next.precisions[i] = squared > 0
                               ? std::clamp(effective[i] / squared, kMinPrecision, kMaxPrecision)
                               : kMaxPrecision;
      gradient =
          std::max(gradient, std::abs(next.precisions[i] - current.precisions[i]) * squared / 2);
      freedom -= effective[i];
    }
    // The Kronecker form can count more parameters than there are maps.
    freedom = std::max(freedom, 1.0);
    next.noise = std::max(std::sqrt(fit.squared_error / freedom), kMinNoise);
    gradient = std::max(gradient, freedom * std::abs(std::pow(next.noise / current.noise, 2) - 1));
    if (gradient < kGradientTolerance) break;
    // Half steps in the logarithm, because whole ones can circle the optimum.
    for (size_t i = 0; i < effective.size(); ++i) {
      current.precisions[i] = std::sqrt(current.precisions[i] * next.precisions[i]);
    }
    current.noise = std::sqrt(current.noise * next.noise);
    posterior.Condition(current);
  }
  return current;
}

}  // namespace ksztau
