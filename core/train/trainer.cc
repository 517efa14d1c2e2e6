#include "core/train/trainer.h"

#include <ATen/Parallel.h>
#include <fmt/ranges.h>
#include <torch/utils.h>

#include <algorithm>
#include <cmath>

#include "core/device/torch_device.h"
#include "core/nn/pretrained.h"
#include "core/train/calibration.h"
#include "core/train/examples.h"
#include "core/train/fit.h"
#include "core/train/model_parts.h"
#include "core/train/ridge.h"
#include "core/train/split.h"

namespace ksztau {
namespace {

constexpr size_t kMapsToComparePrecisions = 32;

Network NewNetwork(const Recipe& recipe, int side, const TrainingSpec& spec, const Device& device) {
  torch::manual_seed(spec.seed);
  RequireModesLeft(recipe, side, spec.field_deg);
  Network network(recipe, side, spec.field_deg);
  if (recipe.pretrained) {
    Require(!spec.weights.empty(),
            "the recipe starts from pretrained weights; name them with --weights");
    LoadPretrained(spec.weights, network->swin());
  }
  network->to(ToTorch(device));
  if (recipe.HasSwin()) {
    network->swin().Freeze(FrozenSteps(recipe), recipe.unfrozen_norms);
    network->swin().Prepare(MayUseBf16(recipe, device) ? at::kBFloat16 : at::kFloat);
  }
  return network;
}

std::unique_ptr<TokenCache> OpenCache(const Recipe& recipe, const TrainingControl& control) {
  if (control.token_cache.empty() || FixedSteps(recipe) == 0) return nullptr;
  return std::make_unique<TokenCache>(control.token_cache, FixedSteps(recipe));
}

// One model on its way from first weights to an error bar. Refers to `maps`.
class Run {
 public:
  Run(const MapSet& maps, const TrainingSpec& spec, const TrainingControl& control)
      : maps_(&maps),
        device_(control.device),
        recipe_(RecipeForMaps(spec.recipe_name, spec.settings, maps.side())),
        split_(SplitByBox(maps, recipe_, spec.seed)),
        network_(NewNetwork(recipe_, maps.side(), spec, control.device)),
        cache_(OpenCache(recipe_, control)),
        training_(maps, split_.training, *network_, cache_.get()),
        validation_(maps, split_.validation, *network_, cache_.get()),
        calibration_(spec.calibration) {
    Describe(spec);
    RequireTauVaries(card_.tau_std);
    if (calibration_ != nullptr) calibration_indices_ = FromOtherBoxes(*calibration_, maps);
    if (recipe_.whiten) network_->filter().Whiten(training_.RingPowers());
    if (recipe_.HasSwin() && recipe_.input == "standardised")
      network_->SetMapScale(training_.PixelStdMicrokelvin());
  }

  void CachePart(const CachePlan& plan, int64_t part, const std::filesystem::path& output) const {
    std::vector<int64_t> indices;
    std::ranges::merge(split_.training, split_.validation, std::back_inserter(indices));
    std::erase_if(indices, [&](int64_t index) { return index / plan.maps_per_part != part; });
    TokenCache::WritePart(output, *maps_, indices, plan.cuts, *network_);
  }

  Curve Fit(const TrainingControl& control) {
    if (recipe_.summaries) network_->SetSummaryScales(training_.Summaries());
    const at::Tensor targets = Targets(training_);
    if (recipe_.IsExact()) return Solve(targets, control);
    Lesson lesson{.head = network_->head(),
                  .training_maps = training_.size(),
                  .training_batch =
                      [&](std::span<const int64_t> batch, int view, int epoch) {
                        return Batch{.features = training_.Features(
                                         batch, view, 1, recipe_.fresh_noise ? epoch : 0),
                                     .targets = Rows(targets, batch)};
                      },
                  .all_training = EachEpoch(training_),
                  .all_validation = EachEpoch(validation_),
                  .seed = card_.seed,
                  // A rebuild, or a move to other cores, only changes the rounding.
                  .run = fmt::format("{} {} {} {} {}", card_.settings, card_.seed, card_.dataset,
                                     card_.initial_weights, card_.training_maps)};
    for (const auto& item : network_->named_parameters()) {
      if (item.key().starts_with("swin.") && item.value().requires_grad()) {
        lesson.transformer_weights[item.key()] = item.value();
      }
    }
    return FitWeights(lesson, recipe_, control);
  }

  Model Finish(const Curve& curve) {
    const torch::NoGradGuard no_gradients;
    if (!recipe_.summaries) network_->SetSummaryScales(training_.Summaries());
    card_.best_epoch = BestEpoch(curve).epoch;
    const auto parts = std::make_shared<Model::Parts>();
    parts->card = card_;
    parts->network = network_;
    DescribeSeenMaps(*parts);

    const bool bf16 = MayUseBf16(recipe_, device_);
    if (bf16) network_->swin().RoundMatricesToBf16();
    parts->Serve(bf16);
    FitPosterior(*parts);
    parts->card.validation_rmse = left_out_ ? Calibrate(*parts, *maps_, split_.training, *left_out_)
                                            : Calibrate(*parts, *maps_, split_.validation);
    if (calibration_ != nullptr) {
      Calibrate(*parts, *calibration_, calibration_indices_);
    }
    if (bf16) ChoosePrecision(parts);
    return Model(parts);
  }

 private:
  void Describe(const TrainingSpec& spec) {
    card_.recipe_name = spec.recipe_name;
    card_.settings = SettingsOf(recipe_);
    card_.seed = spec.seed;
    card_.threads = at::get_num_threads();
    card_.code_version = spec.code_version;
    card_.dataset = spec.dataset;
    card_.initial_weights = spec.weights_source;
    card_.calibration_dataset = spec.calibration_name;
    card_.side = maps_->side();
    card_.field_deg = spec.field_deg;
    card_.training_maps = std::ssize(split_.training);
    card_.validation_maps = std::ssize(split_.validation);
    card_.test_maps = std::ssize(split_.test);
    card_.full_posterior = UsesFullPosterior(recipe_, card_.training_maps);
    card_.tau_mean = training_.tau().mean().item<double>();
    card_.tau_std = training_.tau().std().item<double>();
    card_.tau_min = training_.tau().min().item<double>();
    card_.tau_max = training_.tau().max().item<double>();
  }

  // τ in the units that the network gives it.
  at::Tensor Targets(const Examples& examples) const {
    return ((examples.tau() - card_.tau_mean) / card_.tau_std).to(network_->device(), at::kFloat);
  }

  // In one step, which needs no checkpoint.
  Curve Solve(const at::Tensor& targets, const TrainingControl& control) {
    Head& head = network_->head();
    NarrowHiddenLayers(head, network_->Bands());
    const at::Tensor features = training_.AllFeatures(1);
    const auto [outputs, variances] =
        SolveRidge(head, features, targets, maps_->Boxes(split_.training));
    left_out_ = {.outputs = outputs, .variances = variances, .summaries = features.cpu()};
    const EpochRecord record{
        .epoch = 1,
        .training_loss = (head(features) - targets).square().mean().item<double>(),
        .validation_loss = (outputs - targets.cpu()).square().mean().item<double>()};
    control.on_epoch(record);
    return {record};
  }

  // A transformer that learns is judged on one view, to save time. A frozen one runs only once.
  std::function<Batch()> EachEpoch(Examples& examples) {
    return
        [this, &examples, batch = Batch{.features = {}, .targets = Targets(examples)}]() mutable {
          if (SwinLearns(recipe_)) {
            batch.features = examples.AllFeatures(1);
          } else if (!batch.features.defined()) {
            batch.features = examples.AllFeatures(recipe_.averaged_views);
          }
          return batch;
        };
  }

  void FitPosterior(Model::Parts& parts) {
    const at::Tensor features = training_.AllFeatures(recipe_.averaged_views);
    parts.training_features = features.cpu();
    HeadLaplace laplace(network_->head(), recipe_, card_.full_posterior, features);
    const FitSummary fit = laplace.Summarise(network_->head()(features) - Targets(training_));
    const Hyperparameters best =
        MaximiseEvidence(laplace.posterior(), fit, recipe_.prior == "scalar");
    parts.card.prior_precisions = best.precisions;
    parts.card.noise = best.noise;
    parts.card.log_evidence = LogEvidence(laplace.posterior(), best, fit);
    parts.BuildPosterior();
  }

  void DescribeSeenMaps(Model::Parts& parts) {
    std::vector<int64_t> seen = split_.training;
    seen.insert(seen.end(), split_.validation.begin(), split_.validation.end());
    const std::vector<uint64_t> boxes = maps_->Boxes(seen);
    const at::Tensor summaries =
        network_->Standardise(at::cat({training_.Summaries(), validation_.Summaries()})).cpu();
    parts.territory = Territory::Of(summaries);
    parts.card.trusted_distance = TrustedDistance(summaries, boxes);
    parts.card.leak_tests = TestForLeaks(*maps_, seen, card_.field_deg);
    parts.seen_seeds.assign(boxes.begin(), boxes.end());
    for (const int64_t i : calibration_indices_)
      parts.seen_seeds.push_back(static_cast<int64_t>((*calibration_)[i].spec.seed));
    std::ranges::sort(parts.seen_seeds);
  }

  void ChoosePrecision(const std::shared_ptr<Model::Parts>& parts) const {
    const MapBatch sample =
        maps_->Pixels(std::span(split_.validation)
                          .first(std::min(split_.validation.size(), kMapsToComparePrecisions)));
    const std::vector<Prediction> reduced = Model(parts).Predict(sample);
    parts->Serve(/*bf16=*/false);
    const std::vector<Prediction> exact = Model(parts).Predict(sample);
    double shift = 0;
    for (size_t i = 0; i < sample.size(); ++i) {
      shift = std::max(shift, std::abs(reduced[i].tau - exact[i].tau) / exact[i].sigma);
    }
    parts->card.bf16_shift = shift;
    if (parts->card.Bf16IsHarmless()) parts->Serve(/*bf16=*/true);
  }

  const MapSet* maps_;
  Device device_;
  Recipe recipe_;
  Split split_;
  Network network_;
  std::unique_ptr<TokenCache> cache_;
  Examples training_;
  Examples validation_;
  const MapSet* calibration_;
  std::vector<int64_t> calibration_indices_;
  std::optional<RawOutputs> left_out_;  // Of the training maps, if the fit is exact.
  ModelCard card_;
};

}  // namespace

void CacheTokens(const MapSet& maps, const TrainingSpec& spec, const CachePlan& plan, int64_t part,
                 const Device& device, const std::filesystem::path& output) {
  Run(maps, spec, {.device = device}).CachePart(plan, part, output);
}

Curve RunEpochs(const MapSet& maps, const TrainingSpec& spec, const TrainingControl& control) {
  return Run(maps, spec, control).Fit(control);
}

std::optional<Model> Train(const MapSet& maps, const TrainingSpec& spec,
                           const TrainingControl& control) {
  Run run(maps, spec, control);
  // A pause after the last epoch counts too, since the error bar takes time.
  bool paused = false;
  TrainingControl watched = control;
  watched.should_pause = [&](const EpochRecord& record) {
    return paused = control.should_pause(record);
  };
  const Curve curve = run.Fit(watched);
  if (paused) return {};
  return run.Finish(curve);
}

}  // namespace ksztau
