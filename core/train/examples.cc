#include "core/train/examples.h"

#include <cmath>
#include <numeric>

#include "core/base/batches.h"

namespace ksztau {

Examples::Examples(const MapSet& maps, std::span<const int64_t> indices, const NetworkImpl& network,
                   const TokenCache* cache)
    : maps_(&maps), indices_(indices), network_(&network), cache_(cache) {
  std::vector<double> tau;
  tau.reserve(indices.size());
  for (const int64_t index : indices) tau.push_back(maps[index].tau);
  tau_ = torch::tensor(tau, torch::kDouble);
}

torch::Tensor Examples::Stack(std::span<const int64_t> indices, uint32_t draw) const {
  return StackMicrokelvin(maps_->Pixels(indices, draw), maps_->side(), network_->device());
}

const torch::Tensor& Examples::Summaries() {
  if (summaries_.defined()) return summaries_;
  std::vector<torch::Tensor> parts = {
      torch::empty({0, network_->SummaryCount()}, network_->device())};
  ForEachBatch(indices_, InferenceBatch(maps_->side(), 1, network_->device()),
               [&](const auto batch) {
                 parts.push_back(network_->Summarise(network_->Filtered(Stack(batch))));
               });
  summaries_ = torch::cat(parts);
  return summaries_;
}

torch::Tensor Examples::MeanOverSample(
    const std::function<torch::Tensor(const torch::Tensor&)>& measure) const {
  const int64_t sample = std::min<int64_t>(size(), 128);
  std::vector<torch::Tensor> values(sample);
  for (int64_t i = 0; i < sample; ++i)
    values[i] = measure(Stack(indices_.subspan(i * size() / sample, 1)));
  return torch::stack(values).to(torch::kDouble).mean(0);
}

torch::Tensor Examples::RingPowers() const {
  return MeanOverSample(
      [&](const torch::Tensor& map) { return network_->filter().RingPowers(map); });
}

double Examples::PixelStdMicrokelvin() const {
  const auto variance = [&](const torch::Tensor& map) { return network_->Filtered(map).var(); };
  return std::sqrt(MeanOverSample(variance).item<double>());
}

torch::Tensor Examples::Features(std::span<const int64_t> batch, int first_view, int view_count,
                                 uint32_t draw) {
  const Recipe& recipe = network_->recipe();
  std::vector<int64_t> indices;
  indices.reserve(batch.size());
  for (const int64_t example : batch) indices.push_back(indices_[example]);
  torch::Tensor maps;
  if (draw > 0 || (recipe.HasSwin() && cache_ == nullptr))
    maps = network_->Filtered(Stack(indices, draw));
  torch::Tensor summaries;
  if (recipe.summaries) {
    summaries =
        network_->Standardise(draw > 0 ? network_->Summarise(maps) : Rows(Summaries(), batch));
  }
  if (cache_ == nullptr) {
    return network_->Features(summaries, network_->Views(maps, first_view, view_count), view_count);
  }
  return network_->Features(summaries,
                            cache_->Tokens(indices, first_view, view_count).to(network_->device()),
                            view_count, cache_->cut());
}

torch::Tensor Examples::AllFeatures(int view_count) {
  const torch::NoGradGuard no_gradients;
  std::vector<int64_t> all(size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<torch::Tensor> features;
  const int64_t batch = cache_ != nullptr
                            ? network_->recipe().batch
                            : InferenceBatch(maps_->side(), view_count, network_->device());
  ForEachBatch<int64_t>(all, batch, [&](std::span<const int64_t> some) {
    features.push_back(Features(some, 0, view_count));
  });
  return torch::cat(features);
}

torch::Tensor Rows(const torch::Tensor& table, std::span<const int64_t> rows) {
  return table.index_select(
      0, at::tensor(at::IntArrayRef(rows.data(), rows.size())).to(table.device()));
}

}  // namespace ksztau
