#include "core/train/trainer.h"

#include <ATen/Parallel.h>
#include <torch/utils.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/device/torch_device.h"
#include "core/laplace/evidence.h"
#include "core/train/fit.h"
#include "core/train/metrics.h"
#include "core/train/split.h"

namespace ksztau {
namespace {

// A map is refused if a summary is this many standard deviations out, and well beyond the training
// maps' own outliers.
constexpr double kMinSummaryLimit = 6;
constexpr double kSummaryLimitMargin = 1.25;
// Below this, τ differs between maps only by sample variance.
constexpr double kMinTauStd = 1e-5;

void SetScales(Model::Parts& model, const Examples& training) {
  ModelCard& card = model.card;
  card.tau_mean = training.tau().mean().item<double>();
  card.tau_std = training.tau().std().item<double>();
  card.tau_min = training.tau().min().item<double>();
  card.tau_max = training.tau().max().item<double>();
  Require(card.tau_std >= kMinTauStd,
          "τ is the same in every map, so there is nothing to learn; simulate a range of zbar");
  model.network->SetScales(training.summaries(), training.map_std_uk());
  const auto furthest = model.network->Standardise(training.summaries()).abs().max().item<double>();
  card.summary_limit = std::max(kMinSummaryLimit, kSummaryLimitMargin * furthest);
}

void FitPosterior(Model::Parts& model, const Examples& training) {
  const torch::NoGradGuard no_gradients;
  ModelCard& card = model.card;
  Head& head = model.network->head();
  const torch::Tensor features = training.AllFeatures(kExactViews);
  model.training_features = features.cpu();
  const torch::Tensor errors = head(features).cpu() - Targets(card, training);
  FitSummary fit{.maps = training.size(),
                 .squared_error = errors.square().sum().item<double>(),
                 .squared_weights = {}};
  for (const torch::Tensor& weights : head->parameters()) {
    fit.squared_weights.push_back(weights.square().sum().item<double>());
  }
  model.BuildPosterior();
  const Hyperparameters best = MaximiseEvidence(*model.posterior, fit);
  card.prior_precisions = best.precisions;
  card.noise = best.noise;
  card.log_evidence = LogEvidence(*model.posterior, best, fit);
}

// Training residuals understate the error, so its scale comes from maps that set no weights.
void Calibrate(const std::shared_ptr<Model::Parts>& model, const Examples& validation) {
  const Metrics metrics =
      Score(Model(model).Predict(validation.pixels()),
            std::span(validation.tau().const_data_ptr<double>(), validation.size()));
  model->card.sigma_scale = std::sqrt(metrics.chi2 / static_cast<double>(metrics.n));
  model->card.validation_rmse = metrics.rmse;
}

}  // namespace

std::optional<Model> Train(const MapSet& maps, const TrainingSpec& spec,
                           const TrainingControl& control) {
  const Recipe recipe = RecipeForMaps(spec.recipe_name, spec.settings, maps.side());
  const Split split = SplitByBox(maps, recipe, spec.seed);

  const auto model = std::make_shared<Model::Parts>();
  ModelCard& card = model->card;
  card.recipe_name = spec.recipe_name;
  card.settings = SettingsOf(recipe);
  card.seed = spec.seed;
  card.threads = at::get_num_threads();
  card.code_version = spec.code_version;
  card.dataset = spec.dataset;
  card.side = maps.side();
  card.field_deg = spec.field_deg;
  card.training_maps = std::ssize(split.training);
  card.validation_maps = std::ssize(split.validation);
  card.test_maps = std::ssize(split.test);
  card.full_posterior = UsesFullPosterior(recipe, card.training_maps);
  for (const auto* part : {&split.training, &split.validation}) {
    for (const int64_t i : *part) {
      model->seen_seeds.push_back(static_cast<int64_t>(maps[i].spec.seed));
    }
  }
  std::ranges::sort(model->seen_seeds);

  torch::manual_seed(spec.seed);
  model->network = Network(recipe, maps.side());
  model->network->to(ToTorch(control.device));
  const Examples training(maps, split.training, *model->network);
  const Examples validation(maps, split.validation, *model->network);
  SetScales(*model, training);
  if (!FitWeights(*model, recipe, training, validation, control)) return {};
  FitPosterior(*model, training);
  Calibrate(model, validation);
  return Model(model);
}

}  // namespace ksztau
