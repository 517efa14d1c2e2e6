#include "core/train/metrics.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <ranges>
#include <valarray>
#include <vector>

namespace ksztau {
namespace {

using std::numbers::pi;

// Every metric is a function of these sums over maps, so leaving maps out is a subtraction.
enum Term : uint8_t {
  kMaps,
  kAbsolute,
  kError,
  kSquared,
  kChi2,
  kSigma,
  kLogSigma,
  kIn68,
  kIn95,
  kTrue,
  kTrueSquared,
  kProduct
};
using Sums = std::valarray<double>;

// τ is counted from `origin`, to keep its variance's digits.
Sums TermsOf(const Prediction& p, double true_tau, double origin) {
  const double error = p.tau - true_tau;
  const double sigmas = std::abs(error) / p.sigma;
  const double t = true_tau - origin;
  return {1,
          std::abs(error),
          error,
          error * error,
          sigmas * sigmas,
          p.sigma,
          std::log(p.sigma),
          sigmas <= kSigmas68 ? 1.0 : 0.0,
          sigmas <= kSigmas95 ? 1.0 : 0.0,
          t,
          t * t,
          t * error};
}

// χ² is scaled to `n` maps.
Metrics MetricsOf(const Sums& sums, int64_t n) {
  const Sums mean = sums / sums[kMaps];
  const double true_variance = mean[kTrueSquared] - mean[kTrue] * mean[kTrue];
  const double true_with_error = mean[kProduct] - mean[kTrue] * mean[kError];
  const double predicted_variance =
      true_variance + 2 * true_with_error + mean[kSquared] - mean[kError] * mean[kError];
  const double rounding = 1e-12 * mean[kSquared];
  const bool varies = true_variance > rounding;
  return {.mae = mean[kAbsolute],
          .rmse = std::sqrt(mean[kSquared]),
          .bias = mean[kError],
          .r2 = varies ? 1 - mean[kSquared] / true_variance : NAN,
          .pearson_r = varies && predicted_variance > rounding
                           ? (true_variance + true_with_error) /
                                 std::sqrt(true_variance * predicted_variance)
                           : NAN,
          .chi2 = mean[kChi2] * static_cast<double>(n),
          .mean_sigma = mean[kSigma],
          .coverage_68 = mean[kIn68],
          .coverage_95 = mean[kIn95],
          .nll = (mean[kChi2] + std::log(2 * pi)) / 2 + mean[kLogSigma]};
}

Metrics Jackknife(const Sums& all, const auto& groups, int64_t n) {
  std::vector<Metrics> without;
  without.reserve(groups.size());
  for (const Sums& group : groups) without.push_back(MetricsOf(all - group, n));
  const auto count = static_cast<double>(without.size());
  Metrics errors;
  for (const MetricField& field : kMetricFields) {
    double mean = 0;
    double squares = 0;
    for (const Metrics& metrics : without) mean += metrics.*field.value / count;
    for (const Metrics& metrics : without) squares += std::pow(metrics.*field.value - mean, 2);
    errors.*field.value = count > 1 ? std::sqrt(squares * (count - 1) / count) : NAN;
  }
  return errors;
}

}  // namespace

Scores Score(std::span<const Prediction> predictions, std::span<const double> true_tau,
             std::span<const uint64_t> boxes) {
  const int64_t n = std::ssize(predictions);
  std::vector<Sums> by_map;
  std::map<uint64_t, Sums> by_box;
  Sums all(kProduct + 1);
  for (int64_t i = 0; i < n; ++i) {
    const Sums& terms = by_map.emplace_back(TermsOf(predictions[i], true_tau[i], true_tau[0]));
    by_box.try_emplace(boxes[i], all.size()).first->second += terms;
    all += terms;
  }
  Scores scores{.n = n,
                .value = MetricsOf(all, n),
                .error = Jackknife(all, std::views::values(by_box), n),
                .independent_maps = static_cast<double>(by_box.size())};
  if (scores.error.chi2 > 0) {
    const double share = std::pow(Jackknife(all, by_map, n).chi2 / scores.error.chi2, 2);
    scores.independent_maps =
        std::max(scores.independent_maps, std::min(share, 1.0) * static_cast<double>(n));
  }
  return scores;
}

std::optional<bool> JudgeCalibration(Scores& scores, double calibration_maps) {
  // With fewer, even a σ that is twice too large would pass.
  constexpr double kMinMaps = 50;
  const auto n = static_cast<double>(scores.n);
  const auto coverage_error = [&](double share, double sigmas) {
    // How the coverage moves with the logarithm of σ.
    const double slope = 2 * sigmas * std::exp(-sigmas * sigmas / 2) / std::sqrt(2 * pi);
    return std::sqrt(share * (1 - share) / scores.independent_maps +
                     slope * slope / (2 * calibration_maps));
  };
  Metrics& error = scores.error;
  error.chi2 = n * std::sqrt(2 / scores.independent_maps + 2 / calibration_maps);
  error.coverage_68 = coverage_error(0.68, kSigmas68);
  error.coverage_95 = coverage_error(0.95, kSigmas95);
  const bool holds = std::abs(scores.value.chi2 - n) <= 3 * error.chi2 &&
                     std::abs(scores.value.coverage_68 - 0.68) <= 3 * error.coverage_68 &&
                     std::abs(scores.value.coverage_95 - 0.95) <= 3 * error.coverage_95;
  if (holds && std::min(scores.independent_maps, calibration_maps) < kMinMaps) return {};
  return holds;
}

}  // namespace ksztau
