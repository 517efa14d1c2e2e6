#include "core/laplace/evidence.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace ksztau {
namespace {

constexpr int kMaxIterations = 200;
// On the derivatives of log Z by each log δ and by log s.
constexpr double kGradientTolerance = 1e-2;
// A step must gain this share of what its slope promises, which keeps it from circling the optimum.
constexpr double kSufficientGain = 0.25;
constexpr int kMaxHalvings = 20;

// γ and |θ|² of the weights that each block's δ applies to.
struct Tally {
  std::vector<double> effective;
  std::vector<double> squared_weights;
  double freedom;  // N − Σγ

  Tally(Posterior& posterior, const FitSummary& fit, bool scalar_prior)
      : effective(posterior.EffectiveParameters()),
        squared_weights(fit.squared_weights),
        freedom(static_cast<double>(fit.maps) - std::reduce(effective.begin(), effective.end())) {
    if (!scalar_prior) return;
    for (std::vector<double>* values : {&effective, &squared_weights}) {
      std::ranges::fill(*values, std::reduce(values->begin(), values->end()));
    }
  }

  std::vector<double> Gradient(const Hyperparameters& at, const FitSummary& fit) const {
    std::vector<double> gradient(effective.size());
    for (size_t i = 0; i < effective.size(); ++i) {
      gradient[i] = (effective[i] - at.precisions[i] * squared_weights[i]) / 2;
    }
    gradient.push_back(fit.squared_error / (at.noise * at.noise) - freedom);
    return gradient;
  }

  // In the logarithms, towards MacKay's (1992) fixed point δ = γ/|θ|² and s² = SSE/(N − Σγ).
  std::vector<double> Direction(const Hyperparameters& from, const FitSummary& fit) const {
    std::vector<double> direction(effective.size());
    for (size_t i = 0; i < effective.size(); ++i) {
      const double target = squared_weights[i] > 0 ? effective[i] / squared_weights[i] : INFINITY;
      direction[i] =
          std::log(std::clamp(target, kMinPrecision, kMaxPrecision) / from.precisions[i]);
    }
    // The factored forms can count more parameters than there are maps; then s must grow.
    const double noise = freedom > 0 ? std::sqrt(fit.squared_error / freedom) : 2 * from.noise;
    direction.push_back(std::log(std::max(noise, kMinNoise) / from.noise));
    return direction;
  }
};

Hyperparameters Moved(Hyperparameters from, const std::vector<double>& direction, double step) {
  for (size_t i = 0; i < from.precisions.size(); ++i) {
    from.precisions[i] *= std::exp(step * direction[i]);
  }
  from.noise *= std::exp(step * direction.back());
  return from;
}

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

std::vector<double> EvidenceGradient(Posterior& posterior, const Hyperparameters& hyperparameters,
                                     const FitSummary& fit, bool scalar_prior) {
  return Tally(posterior, fit, scalar_prior).Gradient(hyperparameters, fit);
}

// log Z is concave in the logarithms, so going uphill finds the one optimum.
Hyperparameters MaximiseEvidence(Posterior& posterior, const FitSummary& fit, bool scalar_prior) {
  const auto evidence_at = [&](const Hyperparameters& at) {
    posterior.Condition(at);
    return LogEvidence(posterior, at, fit);
  };
  Hyperparameters current{.precisions = std::vector(fit.squared_weights.size(), 1.0), .noise = 1};
  double evidence = evidence_at(current);
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    const Tally tally(posterior, fit, scalar_prior);
    const std::vector<double> gradient = tally.Gradient(current, fit);
    const std::vector<double> direction = tally.Direction(current, fit);
    double slope = 0;
    double steepest = 0;
    for (size_t i = scalar_prior ? gradient.size() - 2 : 0; i < gradient.size(); ++i) {
      slope += gradient[i] * direction[i];
      const bool at_bound = std::abs(direction[i]) < 1e-9;
      if (!at_bound) steepest = std::max(steepest, std::abs(gradient[i]));
    }
    if (steepest < kGradientTolerance) break;
    const double before = evidence;
    double step = 1;
    for (int halving = 0; halving < kMaxHalvings; ++halving, step /= 2) {
      evidence = evidence_at(Moved(current, direction, step));
      if (evidence >= before + kSufficientGain * step * slope) break;
    }
    if (!(evidence > before)) break;  // Only rounding is left.
    current = Moved(current, direction, step);
  }
  posterior.Condition(current);
  return current;
}

}  // namespace ksztau
