#include "core/train/model.h"

#include <ATen/Parallel.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/base/batches.h"
#include "core/io/safetensors.h"
#include "core/train/model_parts.h"

namespace ksztau {
namespace {

constexpr FileFormat kModelFormat{.name = "model", .version = 1};
constexpr const char* kCardKey = "card";
constexpr const char* kFeaturesName = "laplace.training_features";
constexpr const char* kSeedsName = "seen_seeds";

// By their names in the file. All are contiguous fp32.
torch::OrderedDict<std::string, torch::Tensor> StateOf(const Network& network) {
  torch::OrderedDict<std::string, torch::Tensor> state = network->named_parameters();
  state.update(network->named_buffers());
  return state;
}

ArrayView ViewOf(const torch::Tensor& tensor) {
  return {.dtype = DType::kF32,
          .shape = tensor.sizes().vec(),
          .bytes = {static_cast<const std::byte*>(tensor.const_data_ptr()), tensor.nbytes()}};
}

void ReadInto(const SafetensorsFile& file, const std::string& name, const torch::Tensor& tensor) {
  const ArrayView& array = file.Checked(name, DType::kF32, tensor.sizes().vec());
  std::memcpy(tensor.data_ptr(), array.bytes.data(), array.bytes.size());
}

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

void PredictBatch(Model::Parts& parts, const torch::Tensor& maps,
                  std::vector<Prediction>& results) {
  const ModelCard& card = parts.card;
  Network& network = parts.network;
  const torch::Tensor summaries = network->Standardise(network->summaries()(maps));
  const torch::Tensor features = network->Features(maps, summaries, 0, kExactViews);
  const torch::Tensor mean = network->head()(features);
  const torch::Tensor variance = parts.posterior->Variance(network->head()->JacobianAt(features));
  const double sigma_unit = card.sigma_scale * card.tau_std;
  for (int64_t i = 0; i < maps.size(0); ++i) {
    Prediction& result = results.emplace_back();
    result.tau = card.tau_mean + card.tau_std * mean[i].item<double>();
    result.sigma_model = sigma_unit * std::sqrt(variance[i].item<double>());
    result.sigma_noise = sigma_unit * card.noise;
    result.sigma = std::hypot(result.sigma_model, result.sigma_noise);
    result.near_edge =
        result.tau - result.sigma < card.tau_min || result.tau + result.sigma > card.tau_max;
    result.objection = Objection(card, maps[i], summaries[i], network->summaries().Bands());
  }
}

}  // namespace

void SetTensorThreads(int threads) { at::set_num_threads(threads); }

void Model::Parts::BuildPosterior() {
  Jacobian jacobian = network->head()->JacobianAt(training_features);
  posterior =
      card.full_posterior ? FullPosterior(std::move(jacobian)) : KroneckerPosterior(jacobian);
}

ModelCard Model::LoadCard(const std::filesystem::path& path) {
  return ModelCardFromJson(SafetensorsFile(path, kModelFormat).Text(kCardKey));
}

Model Model::Load(const std::filesystem::path& path) {
  const SafetensorsFile file(path, kModelFormat);
  auto parts = std::make_shared<Parts>();
  const ModelCard& card = parts->card = ModelCardFromJson(file.Text(kCardKey));
  parts->network = Network(MakeRecipe(card.recipe_name, card.settings), card.side);
  parts->network->eval();
  for (const auto& item : StateOf(parts->network)) ReadInto(file, item.key(), item.value());
  parts->training_features = torch::empty(file.Array(kFeaturesName).shape);
  ReadInto(file, kFeaturesName, parts->training_features);
  const auto seeds = file.Values<int64_t>(kSeedsName, file.Array(kSeedsName).shape);
  parts->seen_seeds.assign(seeds.begin(), seeds.end());
  parts->BuildPosterior();
  parts->posterior->Condition({.precisions = card.prior_precisions, .noise = card.noise});
  return Model(std::move(parts));
}

void Model::Save(const std::filesystem::path& path) const {
  Arrays arrays = {
      {kFeaturesName, ViewOf(parts_->training_features)},
      {kSeedsName, ArrayView::Of(parts_->seen_seeds, {std::ssize(parts_->seen_seeds)})}};
  for (const auto& item : StateOf(parts_->network)) arrays[item.key()] = ViewOf(item.value());
  WriteSafetensors(path, kModelFormat, arrays, {{kCardKey, ToJson(card())}});
}

const ModelCard& Model::card() const { return parts_->card; }

bool Model::HasSeen(uint64_t box_seed) const {
  return std::ranges::binary_search(parts_->seen_seeds, static_cast<int64_t>(box_seed));
}

std::vector<Prediction> Model::Predict(std::span<const std::span<const float>> maps) const {
  const c10::InferenceMode inference;
  std::vector<Prediction> results;
  ForEachBatch(maps, InferenceBatch(card().side),
               [&](std::span<const std::span<const float>> batch) {
                 PredictBatch(*parts_, StackMicrokelvin(batch, card().side), results);
               });
  return results;
}

}  // namespace ksztau
