#include "core/train/model.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <cmath>

#include "core/base/batches.h"
#include "core/device/torch_device.h"
#include "core/nn/state.h"
#include "core/train/model_parts.h"
#include "core/train/width.h"

namespace ksztau {
namespace {

constexpr FileFormat kModelFormat{.name = "model", .version = 2};
constexpr const char* kCardKey = "card";
constexpr const char* kFeaturesName = "laplace.training_features";
constexpr const char* kSeedsName = "seen_seeds";
constexpr const char* kCentreName = "territory.centre";
constexpr const char* kWhiteningName = "territory.whitening";

void PredictBatch(Model::Parts& parts, const torch::Tensor& maps,
                  std::vector<Prediction>& results) {
  const ModelCard& card = parts.card;
  const RawOutputs raw = parts.Run(maps);
  const torch::Tensor factors = WidthFactors(card, parts.WidthTermsOf(raw));
  for (int64_t i = 0; i < maps.size(0); ++i) {
    Prediction& result = results.emplace_back(parts.Read(raw, i, factors[i].item<double>()));
    result.objection =
        Objection(card, parts.territory, maps[i], raw.summaries[i], parts.network->Bands());
    result.trusted = card.ChecksTrust() && result.objection.empty();
  }
}

}  // namespace

void SetTensorThreads(int threads) { at::set_num_threads(threads); }

RawOutputs Model::Parts::Run(const torch::Tensor& maps) {
  const torch::Tensor seen = network->Filtered(maps.to(network->device()));
  const torch::Tensor summaries = network->Standardise(network->Summarise(seen));
  const int views = network->recipe().averaged_views;
  const torch::Tensor features =
      network->Features(summaries, network->Views(seen, 0, views), views);
  return {.outputs = network->head()(features).cpu(),
          .variances = laplace->Variance(features),
          .summaries = summaries.cpu()};
}

torch::Tensor Model::Parts::WidthTermsOf(const RawOutputs& raw) const {
  return WidthTerms(raw.outputs, raw.summaries.slice(1, 0, network->Bands()));
}

Prediction Model::Parts::Read(const RawOutputs& raw, int64_t row, double width_factor) const {
  Prediction result;
  result.tau = card.tau_mean + card.tau_std * raw.outputs[row].item<double>();
  result.sigma_model = width_factor * card.tau_std * std::sqrt(raw.variances[row].item<double>());
  result.sigma_noise = width_factor * card.tau_std * card.noise;
  result.sigma = std::hypot(result.sigma_model, result.sigma_noise);
  result.near_edge =
      result.tau - result.sigma < card.tau_min || result.tau + result.sigma > card.tau_max;
  return result;
}

void Model::Parts::BuildPosterior() {
  laplace = std::make_unique<HeadLaplace>(network->head(), network->recipe(), card.full_posterior,
                                          training_features);
  laplace->posterior().Condition({.precisions = card.prior_precisions, .noise = card.noise});
}

void Model::Parts::Serve(bool bf16) {
  if (!network->recipe().HasSwin()) return;
  network->swin().Freeze(network->swin().shape().Steps());
  network->swin().Prepare(bf16 ? at::kBFloat16 : at::kFloat);
}

ModelCard Model::LoadCard(const std::filesystem::path& path) {
  return ModelCardFromJson(SafetensorsFile(path, kModelFormat).Text(kCardKey));
}

Model Model::Load(const std::filesystem::path& path, const Device& device) {
  const SafetensorsFile file(path, kModelFormat);
  auto parts = std::make_shared<Parts>();
  const ModelCard& card = parts->card = ModelCardFromJson(file.Text(kCardKey));
  Settings settings = card.settings;
  settings.try_emplace("envelopes", "0");  // Format 1 had none.
  parts->network = Network(MakeRecipe(card.recipe_name, settings), card.side, card.field_deg);

  ReadTensors(file, StateOf(*parts->network));
  parts->network->to(ToTorch(device));
  parts->Serve(MayUseBf16(parts->network->recipe(), device) && card.Bf16IsHarmless());
  parts->training_features = TensorIn(file, kFeaturesName).clone();
  const auto seeds = file.Values<int64_t>(kSeedsName, file.Array(kSeedsName).shape);
  parts->seen_seeds.assign(seeds.begin(), seeds.end());
  parts->BuildPosterior();
  if (card.ChecksTrust()) {
    const int64_t size = parts->network->StandardisedCount();
    parts->territory = {.centre = at::empty({size}, at::kDouble),
                        .whitening = at::empty({size, size}, at::kDouble)};
    ReadTensors(file, {{kCentreName, parts->territory.centre},
                       {kWhiteningName, parts->territory.whitening}});
  }

  return Model(std::move(parts));
}

void Model::Save(const std::filesystem::path& path) const {
  Tensors tensors = StateOf(*parts_->network);
  tensors[kFeaturesName] = parts_->training_features;
  tensors[kSeedsName] = torch::tensor(parts_->seen_seeds);
  if (card().ChecksTrust()) {
    tensors[kCentreName] = parts_->territory.centre;
    tensors[kWhiteningName] = parts_->territory.whitening;
  }
  WriteTensors(path, kModelFormat, tensors, {{kCardKey, ToJson(card())}});
}

const ModelCard& Model::card() const { return parts_->card; }

bool Model::HasSeen(uint64_t box_seed) const {
  return std::ranges::binary_search(parts_->seen_seeds, static_cast<int64_t>(box_seed));
}

std::vector<Prediction> Model::Predict(std::span<const std::span<const float>> maps) const {
  const c10::InferenceMode inference;
  std::vector<Prediction> results;
  ForEachBatch(maps, parts_->BatchSize(), [&](std::span<const std::span<const float>> batch) {
    PredictBatch(*parts_, StackMicrokelvin(batch, card().side, torch::kCPU), results);
  });
  return results;
}

}  // namespace ksztau
