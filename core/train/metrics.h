#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "core/train/model.h"

namespace ksztau {

// Table 3 of the paper, and how well the error bars hold. What cannot be said is NaN.
struct Metrics {
  double mae = 0;
  double rmse = 0;
  double bias = 0;  // The mean of predicted minus true.
  double r2 = 0;
  double pearson_r = 0;
  double chi2 = 0;  // Summed over the maps, so it should be near their number.
  double mean_sigma = 0;
  double coverage_68 = 0;
  double coverage_95 = 0;
  double nll = 0;  // For each map.
};

struct MetricField {
  const char* name;
  double Metrics::* value;
};

inline constexpr std::array<MetricField, 10> kMetricFields = {
    {{"mae", &Metrics::mae},
     {"rmse", &Metrics::rmse},
     {"bias", &Metrics::bias},
     {"r2", &Metrics::r2},
     {"pearson_r", &Metrics::pearson_r},
     {"chi2", &Metrics::chi2},
     {"mean_sigma", &Metrics::mean_sigma},
     {"coverage_68", &Metrics::coverage_68},
     {"coverage_95", &Metrics::coverage_95},
     {"nll", &Metrics::nll}}};

struct Scores {
  int64_t n = 0;
  Metrics value;
  Metrics error;                // Standard errors, from leaving out one box at a time.
  double independent_maps = 0;  // How many would pin χ² as well: from the number of boxes to n.
};

// For one or more maps. Those from one box have the same number in `boxes`.
Scores Score(std::span<const Prediction> predictions, std::span<const double> true_tau,
             std::span<const uint64_t> boxes);

// Sets the errors of χ² and the coverages to those of a calibrated model whose σ was fitted on
// `calibration_maps` independent maps. Returns whether all three are within three of those of their
// ideals, or nothing if there are too few maps to tell.
std::optional<bool> JudgeCalibration(Scores& scores, double calibration_maps);

}  // namespace ksztau
