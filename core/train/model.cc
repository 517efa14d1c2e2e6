#include "core/train/model.h"

#include <ATen/Parallel.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/batches.h"
#include "core/device/torch_device.h"
#include "core/nn/state.h"
#include "core/train/model_parts.h"

namespace ksztau {
namespace {

constexpr FileFormat kModelFormat{.name = "model", .version = 1};
constexpr const char* kCardKey = "card";
constexpr const char* kFeaturesName = "laplace.training_features";
constexpr const char* kSeedsName = "seen_seeds";

// A coarse check that stops gross mistakes. Passing it does not show that the model applies.
std::string Objection(const ModelCard& card, const torch::Tensor& map,
                      const torch::Tensor& standardised, int64_t bands) {
  for (const int axis : {0, 1}) {
    if ((map.amax(axis) == map.amin(axis)).any().item<bool>()) {
      return "it has a blank row or column: it is masked, padded or not fully written";
    }
  }
  const auto furthest = standardised.abs().max().item<double>();
  if (furthest <= card.summary_limit) return "";
  const auto power = standardised.slice(0, 0, bands).median().item<double>();
  if (std::abs(power) < card.summary_limit / 2) {
    return fmt::format(
        "its spectrum or texture is {:.0f} standard deviations from the training maps'", furthest);
  }
  return fmt::format("it has far {} power than the training maps; check its units",
                     power < 0 ? "less" : "more");
}

void PredictBatch(Model::Parts& parts, const torch::Tensor& on_host,
                  std::vector<Prediction>& results) {
  const ModelCard& card = parts.card;
  Network& network = parts.network;
  const torch::Tensor maps = on_host.to(network->device());
  torch::Tensor summaries = network->Standardise(network->Summarise(maps));
  const int views = network->recipe().averaged_views;
  const torch::Tensor features =
      network->Features(summaries, network->Views(maps, 0, views), views);
  const torch::Tensor mean = network->head()(features).cpu();
  summaries = summaries.cpu();
  const torch::Tensor variance = parts.laplace->Variance(features);
  const double sigma_unit = card.sigma_scale * card.tau_std;
  for (int64_t i = 0; i < maps.size(0); ++i) {
    Prediction& result = results.emplace_back();
    result.tau = card.tau_mean + card.tau_std * mean[i].item<double>();
    result.sigma_model = sigma_unit * std::sqrt(variance[i].item<double>());
    result.sigma_noise = sigma_unit * card.noise;
    result.sigma = std::hypot(result.sigma_model, result.sigma_noise);
    result.near_edge =
        result.tau - result.sigma < card.tau_min || result.tau + result.sigma > card.tau_max;
    result.objection = Objection(card, on_host[i], summaries[i], network->Bands());
  }
}

}  // namespace

void SetTensorThreads(int threads) { at::set_num_threads(threads); }

void Model::Parts::BuildPosterior() {
  laplace = std::make_unique<HeadLaplace>(network->head(), network->recipe(), card.full_posterior,
                                          training_features);
  laplace->posterior().Condition({.precisions = card.prior_precisions, .noise = card.noise});
}

void Model::Parts::Serve(bool bf16) {
  network->eval();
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
  parts->network = Network(MakeRecipe(card.recipe_name, card.settings), card.side);

  ReadTensors(file, StateOf(*parts->network));
  parts->network->to(ToTorch(device));
  parts->Serve(MayUseBf16(parts->network->recipe(), device) && card.Bf16IsHarmless());
  parts->training_features = TensorIn(file, kFeaturesName).clone();
  const auto seeds = file.Values<int64_t>(kSeedsName, file.Array(kSeedsName).shape);
  parts->seen_seeds.assign(seeds.begin(), seeds.end());
  parts->BuildPosterior();

  return Model(std::move(parts));
}

void Model::Save(const std::filesystem::path& path) const {
  Tensors tensors = StateOf(*parts_->network);
  tensors[kFeaturesName] = parts_->training_features;
  tensors[kSeedsName] = torch::tensor(parts_->seen_seeds);
  WriteTensors(path, kModelFormat, tensors, {{kCardKey, ToJson(card())}});
}

const ModelCard& Model::card() const { return parts_->card; }

bool Model::HasSeen(uint64_t box_seed) const {
  return std::ranges::binary_search(parts_->seen_seeds, static_cast<int64_t>(box_seed));
}

std::vector<Prediction> Model::Predict(std::span<const std::span<const float>> maps) const {
  const c10::InferenceMode inference;
  std::vector<Prediction> results;
  ForEachBatch(maps,
               InferenceBatch(card().side, parts_->network->recipe().averaged_views,
                              parts_->network->device()),
               [&](std::span<const std::span<const float>> batch) {
                 PredictBatch(*parts_, StackMicrokelvin(batch, card().side, torch::kCPU), results);
               });
  return results;
}

}  // namespace ksztau
