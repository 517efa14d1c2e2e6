#include "core/train/network.h"

#include <algorithm>

#include "core/cosmo/cosmology.h"

namespace ksztau {
namespace {

// For a summary that is the same in every training map.
constexpr double kMinSummaryStd = 1e-6;

torch::Tensor View(torch::Tensor maps, int view) {
  if ((view & 1) != 0) maps = maps.flip(1);
  if ((view & 2) != 0) maps = maps.flip(2);
  if ((view & 4) != 0) maps = maps.transpose(1, 2);
  return (view & 8) != 0 ? -maps : maps;
}

}  // namespace

torch::Tensor StackMicrokelvin(std::span<const std::span<const float>> maps, int64_t side,
                               torch::Device device) {
  torch::Tensor stack = torch::empty({std::ssize(maps), side, side});
  auto* pixels = stack.data_ptr<float>();
  for (const std::span<const float> map : maps) {
    pixels = std::ranges::transform(map, pixels, [](float fraction) {
               return fraction * static_cast<float>(kCmbTemperatureK * 1e6);
             }).out;
  }
  return stack.to(device);
}

int64_t InferenceBatch(int64_t side, torch::Device device) {
  // With all their views, these stay in a processor's cache, or keep a GPU busy.
  const int64_t pixels = device.is_cpu() ? 1 << 17 : 1 << 20;
  return std::max<int64_t>(1, pixels / (side * side));
}

NetworkImpl::NetworkImpl(const Recipe& recipe, int side)
    : summaries_(register_module("summaries",
                                 std::make_shared<Summaries>(side, recipe.bands, recipe.octaves))),
      summary_mean_(register_buffer("summary_mean", torch::zeros({summaries_->Size()}))),
      summary_std_(register_buffer("summary_std", torch::ones({summaries_->Size()}))),
      map_std_uk_(register_buffer("map_std_uk", torch::ones({1}))) {
  int64_t features = summaries_->Size();
  if (!recipe.depths.empty()) {
    const SwinShape shape{.side = side,
                          .patch = PatchPixels(recipe, side),
                          .width = recipe.width,
                          .window = recipe.window,
                          .depths = recipe.depths,
                          .heads = recipe.heads};
    swin_ = register_module("swin", Swin(shape));
    features += shape.Features();
  }
  head_ = register_module("head", Head(features, recipe.head, recipe.linear_path, recipe.dropout));
}

void NetworkImpl::SetScales(const torch::Tensor& summaries, double map_std_uk) {
  summary_mean_.copy_(summaries.mean(0));
  summary_std_.copy_(summaries.std(0).clamp_min(kMinSummaryStd));
  map_std_uk_.fill_(map_std_uk);
}

torch::Tensor NetworkImpl::Standardise(const torch::Tensor& summaries) const {
  return (summaries - summary_mean_) / summary_std_;
}

torch::Tensor NetworkImpl::Features(const torch::Tensor& maps,
                                    const torch::Tensor& standardised_summaries, int first_view,
                                    int view_count) {
  if (!HasSwin()) return standardised_summaries;
  // No telescope measures a map's mean.
  const torch::Tensor scaled = (maps - maps.mean({1, 2}, /*keepdim=*/true)) / map_std_uk_;
  std::vector<torch::Tensor> views(view_count);
  for (int i = 0; i < view_count; ++i) views[i] = View(scaled, first_view + i);
  const torch::Tensor learned = swin_(torch::cat(views).unsqueeze(1));
  return torch::cat({standardised_summaries, learned.view({view_count, maps.size(0), -1}).mean(0)},
                    1);
}

}  // namespace ksztau
