#include "core/train/model_card.h"

#include <nlohmann/json.hpp>

namespace ksztau {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LeakTests, maps, grid_r2, ring_r2)

// These names are part of the model file's format. Earlier files lack the ones added later.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(
    ModelCard, recipe_name, settings, seed, threads, code_version, dataset, side, field_deg,
    tau_mean, tau_std, tau_min, tau_max, summary_limit, training_maps, validation_maps, test_maps,
    best_epoch, validation_rmse, full_posterior, prior_precisions, noise, log_evidence, sigma_scale,
    initial_weights, independent_validation_maps, bf16_shift, trusted_distance, leak_tests,
    width_slopes, calibration_dataset, calibration_maps)

std::string ToJson(const ModelCard& card) { return nlohmann::json(card).dump(); }

ModelCard ModelCardFromJson(const std::string& text) {
  return nlohmann::json::parse(text).get<ModelCard>();
}

}  // namespace ksztau
