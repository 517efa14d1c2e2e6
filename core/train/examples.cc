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

torch::Tensor Examples::Stack(std::span<const int64_t> indices) const {
  return StackMicrokelvin(maps_->Pixels(indices), maps_->side(), network_->device());
}

const torch::Tensor& Examples::Summaries() {
  if (summaries_.defined()) return summaries_;
  std::vector<torch::Tensor> parts;
  ForEachBatch(indices_, InferenceBatch(maps_->side(), 1, network_->device()),
               [&](const auto batch) { parts.push_back(network_->Summarise(Stack(batch))); });
  summaries_ = torch::cat(parts);
  return summaries_;
}

double Examples::PixelStdMicrokelvin() const {
  const int64_t sample = std::min<int64_t>(size(), 128);
  double variances = 0;
  for (int64_t i = 0; i < sample; ++i) {
    variances += Stack(indices_.subspan(i * size() / sample, 1)).var().item<double>();
  }
  return std::sqrt(variances / static_cast<double>(sample));
}

torch::Tensor Examples::Features(std::span<const int64_t> batch, int first_view, int view_count) {
  torch::Tensor summaries;
  if (network_->recipe().summaries) summaries = network_->Standardise(Rows(Summaries(), batch));
  if (!network_->recipe().HasSwin()) return summaries;
  std::vector<int64_t> indices;
  indices.reserve(batch.size());
  for (const int64_t example : batch) indices.push_back(indices_[example]);
  if (cache_ == nullptr) {
    return network_->Features(summaries, network_->Views(Stack(indices), first_view, view_count),
                              view_count);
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
