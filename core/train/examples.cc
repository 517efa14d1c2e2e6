#include "core/train/examples.h"

#include <cmath>
#include <numeric>

#include "core/base/batches.h"

namespace ksztau {

Examples::Examples(const MapSet& maps, std::span<const int64_t> indices, NetworkImpl& network)
    : side_(maps.side()), network_(&network) {
  std::vector<double> tau;
  for (const int64_t index : indices) {
    pixels_.push_back(maps[index].ksz);
    tau.push_back(maps[index].tau);
  }
  tau_ = torch::tensor(tau, torch::kDouble);

  summaries_ = torch::empty({size(), network.summaries().Size()}, network.device());
  int64_t done = 0;
  double variances = 0;
  ForEachBatch(pixels(), InferenceBatch(side_, network.device()),
               [&](std::span<const std::span<const float>> batch) {
                 const torch::Tensor stack = StackMicrokelvin(batch, side_, network.device());
                 summaries_.narrow(0, done, stack.size(0)).copy_(network.summaries()(stack));
                 variances += stack.flatten(1).var(1).sum().item<double>();
                 done += stack.size(0);
               });
  map_std_uk_ = std::sqrt(variances / static_cast<double>(size()));
}

torch::Tensor Examples::Features(std::span<const int64_t> batch, int first_view,
                                 int view_count) const {
  torch::Tensor maps;
  if (network_->HasSwin()) {
    std::vector<std::span<const float>> chosen;
    for (const int64_t example : batch) chosen.push_back(pixels_[example]);
    maps = StackMicrokelvin(chosen, side_, network_->device());
  }
  return network_->Features(maps, network_->Standardise(Rows(summaries_, batch)), first_view,
                            view_count);
}

torch::Tensor Examples::AllFeatures(int view_count) const {
  if (!network_->HasSwin()) return network_->Standardise(summaries_);
  const torch::NoGradGuard no_gradients;
  std::vector<int64_t> all(size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<torch::Tensor> features;
  ForEachBatch<int64_t>(
      all, InferenceBatch(side_, network_->device()) * kExactViews / view_count,
      [&](std::span<const int64_t> batch) { features.push_back(Features(batch, 0, view_count)); });
  return torch::cat(features);
}

torch::Tensor Rows(const torch::Tensor& table, std::span<const int64_t> rows) {
  return table.index_select(
      0, at::tensor(at::IntArrayRef(rows.data(), rows.size())).to(table.device()));
}

}  // namespace ksztau
