#include "core/train/trainer.h"

#include <ATen/Parallel.h>
#include <torch/optim/adamw.h>
#include <torch/utils.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/base/batches.h"
#include "core/base/error.h"
#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/laplace/evidence.h"
#include "core/train/examples.h"
#include "core/train/metrics.h"
#include "core/train/model_parts.h"
#include "core/train/split.h"

namespace ksztau {
namespace {

constexpr double kWarmUpShare = 0.15;
constexpr double kMaxGradientNorm = 1;
// A map is refused if a summary is this many standard deviations out, and well beyond the training
// maps' own outliers.
constexpr double kMinSummaryLimit = 6;
constexpr double kSummaryLimitMargin = 1.25;
// Below this, τ differs between maps only by sample variance.
constexpr double kMinTauStd = 1e-5;

// One cycle: a linear rise, then a cosine fall. `progress` runs from 0 to 1.
double LearningRate(double peak, double progress) {
  if (progress < kWarmUpShare) return peak * progress / kWarmUpShare;
  return peak * (1 + std::cos(std::numbers::pi * (progress - kWarmUpShare) / (1 - kWarmUpShare))) /
         2;
}

// Weight decay applies to matrices, not to biases and norms.
torch::optim::AdamW NewOptimiser(const Network& network, const Recipe& recipe, int64_t maps) {
  const auto group = [&](bool head, bool matrices, double decay) {
    // Each step multiplies the weights by 1 − lr · decay, which must stay positive.
    decay = std::min(decay, 0.5 / recipe.lr);
    std::vector<torch::Tensor> members;
    for (const auto& item : network->named_parameters()) {
      if (item.key().starts_with("head.") == head && (item.value().dim() > 1) == matrices) {
        members.push_back(item.value());
      }
    }
    return torch::optim::OptimizerParamGroup(members,
                                             std::make_unique<torch::optim::AdamWOptions>(
                                                 torch::optim::AdamWOptions().weight_decay(decay)));
  };
  return torch::optim::AdamW(
      {group(/*head=*/true, /*matrices=*/true, recipe.head_decay / static_cast<double>(maps)),
       group(/*head=*/true, /*matrices=*/false, 0),
       group(/*head=*/false, /*matrices=*/true, recipe.weight_decay),
       group(/*head=*/false, /*matrices=*/false, 0)});
}

torch::Tensor Targets(const ModelCard& card, const Examples& examples) {
  return ((examples.tau() - card.tau_mean) / card.tau_std).to(torch::kFloat);
}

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

// Leaves the network with the weights of its best epoch, ready to predict.
void FitWeights(Model::Parts& model, const Recipe& recipe, const Examples& training,
                const Examples& validation,
                const std::function<void(const EpochRecord&)>& on_epoch) {
  Network& network = model.network;
  const std::vector<torch::Tensor> parameters = network->parameters();
  const torch::Tensor targets = Targets(model.card, training);
  const torch::Tensor validation_targets = Targets(model.card, validation);
  torch::optim::AdamW optimiser = NewOptimiser(network, recipe, training.size());
  Random random(model.card.seed, RandomStream::kBatches);
  const auto steps =
      static_cast<double>(recipe.epochs * CeilDiv<int64_t>(training.size(), recipe.batch));
  double step = 0;
  double best_loss = std::numeric_limits<double>::infinity();
  torch::Tensor best_weights;

  for (int epoch = 1; epoch <= recipe.epochs; ++epoch) {
    EpochRecord record{.epoch = epoch};
    network->train();
    const std::vector<int64_t> order = random.Permutation(training.size());
    ForEachBatch<int64_t>(order, recipe.batch, [&](std::span<const int64_t> batch) {
      record.learning_rate = LearningRate(recipe.lr, (++step - 0.5) / steps);
      for (auto& group : optimiser.param_groups()) group.options().set_lr(record.learning_rate);
      const torch::Tensor features =
          training.Features(batch, static_cast<int>(random.Below(kViews)), 1);
      const torch::Tensor errors =
          (network->head()(features) - Rows(targets, batch)).square().sum();
      optimiser.zero_grad();
      // Dividing by the full size keeps a short last batch from counting for more.
      (errors / recipe.batch).backward();
      torch::nn::utils::clip_grad_norm_(parameters, kMaxGradientNorm);
      optimiser.step();
      record.training_loss += errors.item<double>() / static_cast<double>(training.size());
    });

    network->eval();
    const torch::NoGradGuard no_gradients;
    record.validation_loss =
        torch::mse_loss(network->head()(validation.AllFeatures(1)), validation_targets)
            .item<double>();
    Require(std::isfinite(record.validation_loss), "training diverged in epoch {}; try a lower lr",
            epoch);
    if (record.validation_loss < best_loss) {
      best_loss = record.validation_loss;
      best_weights = torch::nn::utils::parameters_to_vector(parameters);
      model.card.best_epoch = epoch;
    }
    on_epoch(record);
  }
  torch::nn::utils::vector_to_parameters(best_weights, parameters);
}

void FitPosterior(Model::Parts& model, const Examples& training) {
  const torch::NoGradGuard no_gradients;
  ModelCard& card = model.card;
  Head& head = model.network->head();
  model.training_features = training.AllFeatures(kExactViews);
  const torch::Tensor errors = head(model.training_features) - Targets(card, training);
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

Model Train(const MapSet& maps, const TrainingSpec& spec,
            const std::function<void(const EpochRecord&)>& on_epoch) {
  Recipe recipe = MakeRecipe(spec.recipe_name, spec.settings);
  // The file must give the same network even if the rule for the default changes.
  recipe.patch = PatchPixels(recipe, maps.side());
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
  const Examples training(maps, split.training, *model->network);
  const Examples validation(maps, split.validation, *model->network);
  SetScales(*model, training);
  FitWeights(*model, recipe, training, validation, on_epoch);
  FitPosterior(*model, training);
  Calibrate(model, validation);
  return Model(model);
}

}  // namespace ksztau
