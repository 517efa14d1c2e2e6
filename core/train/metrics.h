#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/train/model.h"

namespace ksztau {

// Table 3 of the paper, and how well the error bars hold.
struct Metrics {
  int64_t n = 0;
  double mae = 0;
  double rmse = 0;
  double bias = 0;  // The mean of predicted minus true.
  // Empty if the true or the predicted values do not vary.
  std::optional<double> r2;
  std::optional<double> pearson_r;
  double chi2 = 0;  // Summed over the maps, so it should be near n.
  double mean_sigma = 0;
  double coverage_68 = 0;
  double coverage_95 = 0;
  double nll = 0;  // For each map.
};

// For one or more maps.
Metrics Score(std::span<const Prediction> predictions, std::span<const double> true_tau);

}  // namespace ksztau
