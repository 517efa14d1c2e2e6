#include "core/train/metrics.h"

#include <cmath>
#include <numbers>

namespace ksztau {

Metrics Score(std::span<const Prediction> predictions, std::span<const double> true_tau) {
  const auto mean = [&](const auto& term) {
    double sum = 0;
    for (size_t i = 0; i < predictions.size(); ++i) sum += term(predictions[i], true_tau[i]);
    return sum / static_cast<double>(predictions.size());
  };
  const auto coverage = [&](double sigmas) {
    return mean(
        [&](const Prediction& p, double t) { return std::abs(p.tau - t) <= sigmas * p.sigma; });
  };
  const double mse = mean([](const Prediction& p, double t) { return std::pow(p.tau - t, 2); });
  const double chi2_per_map =
      mean([](const Prediction& p, double t) { return std::pow((p.tau - t) / p.sigma, 2); });
  const double log_sigma = mean([](const Prediction& p, double) { return std::log(p.sigma); });

  Metrics metrics;
  metrics.n = std::ssize(predictions);
  metrics.mae = mean([](const Prediction& p, double t) { return std::abs(p.tau - t); });
  metrics.rmse = std::sqrt(mse);
  metrics.bias = mean([](const Prediction& p, double t) { return p.tau - t; });
  metrics.chi2 = chi2_per_map * static_cast<double>(metrics.n);
  metrics.mean_sigma = mean([](const Prediction& p, double) { return p.sigma; });
  metrics.coverage_68 = coverage(kSigmas68);
  metrics.coverage_95 = coverage(kSigmas95);
  metrics.nll = (chi2_per_map + std::log(2 * std::numbers::pi)) / 2 + log_sigma;

  const double true_mean = mean([](const Prediction&, double t) { return t; });
  const double predicted_mean = true_mean + metrics.bias;
  const double true_variance =
      mean([&](const Prediction&, double t) { return std::pow(t - true_mean, 2); });
  const double predicted_variance =
      mean([&](const Prediction& p, double) { return std::pow(p.tau - predicted_mean, 2); });
  const double covariance = mean(
      [&](const Prediction& p, double t) { return (p.tau - predicted_mean) * (t - true_mean); });
  constexpr double kRounding = 1e-24;
  if (true_variance > kRounding) metrics.r2 = 1 - mse / true_variance;
  if (true_variance > kRounding && predicted_variance > kRounding) {
    metrics.pearson_r = covariance / std::sqrt(true_variance * predicted_variance);
  }
  return metrics;
}

}  // namespace ksztau
