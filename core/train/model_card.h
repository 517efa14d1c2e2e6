#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/train/leaks.h"
#include "core/train/recipe.h"

namespace ksztau {

// Everything in a model's file but its tensors.
struct ModelCard {
  std::string recipe_name;
  Settings settings;
  uint64_t seed = 0;
  int threads = 0;  // The weights repeat to the bit only on as many threads.
  std::string code_version;
  std::string dataset;  // JSON that describes it, which is only carried along.

  std::string initial_weights;  // Where pretrained ones came from.

  // The maps that it is valid for.
  int side = 0;
  double field_deg = 0;
  // Over the training maps.
  double tau_mean = 0;
  double tau_std = 0;
  double tau_min = 0;
  double tau_max = 0;
  // See TrustedDistance. Models of format 1 have the next instead.
  double trusted_distance = 0;
  // No summary of an acceptable map lies further from its mean, in standard deviations.
  double summary_limit = 0;
  LeakTests leak_tests;

  int64_t training_maps = 0;
  int64_t validation_maps = 0;
  int64_t test_maps = 0;
  int best_epoch = 0;
  double validation_rmse = 0;

  // The Laplace posterior, for τ in units of tau_std.
  bool full_posterior = true;
  std::vector<double> prior_precisions;
  double noise = 0;
  double log_evidence = 0;
  // See WidthFactors. They are fitted on the validation maps, or on a calibration dataset.
  double sigma_scale = 1;
  std::vector<double> width_slopes;
  std::string calibration_dataset;
  int64_t calibration_maps = 0;
  double independent_validation_maps = 0;  // Of those: fewer if they share boxes; 0 if unknown.

  // The most that bf16 moved τ on a sample of validation maps, in σ. Negative if not measured.
  double bf16_shift = -1;

  bool ChecksTrust() const { return trusted_distance > 0; }
  bool Bf16IsHarmless() const { return bf16_shift >= 0 && bf16_shift < 0.05; }
};

std::string ToJson(const ModelCard& card);
ModelCard ModelCardFromJson(const std::string& text);

}  // namespace ksztau
