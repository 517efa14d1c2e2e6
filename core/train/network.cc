#include "core/train/network.h"

#include <algorithm>

#include "core/base/error.h"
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

// The symmetric matrix that gives these columns, each of unit variance, no correlation.
torch::Tensor Whitening(const torch::Tensor& columns) {
  constexpr int64_t kRowsPerDirection = 3;
  const torch::Tensor x = columns.cpu().to(torch::kDouble);
  const auto [variances, axes] = at::linalg_eigh(x.t().mm(x) / (x.size(0) - 1));
  // Few rows make the narrowest directions look narrower than they are.
  const int64_t narrowest_known = std::max<int64_t>(0, x.size(1) - x.size(0) / kRowsPerDirection);
  const torch::Tensor floor = variances[narrowest_known].clamp_min(kMinSummaryStd);
  return (axes * variances.clamp_min(floor).rsqrt()).mm(axes.t());
}

}  // namespace

torch::Tensor StackMicrokelvin(std::span<const std::span<const float>> maps, int64_t side,
                               torch::Device device) {
  torch::Tensor stack = torch::empty({std::ssize(maps), side, side});
  for (int64_t i = 0; const std::span<const float> map : maps) {
    Require(std::ssize(map) == side * side, "a map must have {0} × {0} pixels, not {1}", side,
            map.size());
    torch::Tensor place = stack[i++];
    at::mul_out(place, at::from_blob(const_cast<float*>(map.data()), {side, side}),
                at::scalar_tensor(kCmbTemperatureK * 1e6));
  }
  return stack.to(device);
}

int64_t InferenceBatch(int64_t side, int views, torch::Device device) {
  // These stay in a processor's cache, or keep a GPU busy.
  const int64_t pixels = device.is_cpu() ? 1 << 20 : 1 << 23;
  return std::clamp<int64_t>(pixels / (side * side * views), 1, 256);
}

NetworkImpl::NetworkImpl(const Recipe& recipe, int side, double field_deg)
    : recipe_(recipe),
      summaries_(register_module(
          "summaries", std::make_shared<Summaries>(side,
                                                   Summaries::Counts{.bands = recipe.bands,
                                                                     .octaves = recipe.octaves,
                                                                     .envelopes = recipe.envelopes},
                                                   recipe.min_ell / EllPerRadius(field_deg)))),
      summary_mean_(register_buffer("summary_mean", torch::zeros({summaries_->Size()}))),
      summary_std_(register_buffer("summary_std", torch::ones({summaries_->Size()}))),
      map_std_uk_(register_buffer("map_std_uk", torch::ones({1}))) {
  if (recipe.min_ell > 0 || recipe.whiten) {
    filter_ =
        register_module("filter", std::make_shared<MapFilter>(side, field_deg, recipe.min_ell));
  }
  if (recipe.decorrelate) band_whitening_ = register_buffer("band_whitening", torch::eye(Bands()));
  int64_t features = recipe.summaries ? StandardisedCount() : 0;
  // Before the head, so that runs with one seed and different heads can share a token cache.
  if (recipe.HasSwin()) {
    swin_ = register_module("swin", std::make_shared<Swin>(SwinShapeOf(recipe, side)));
    features += swin_->shape().Features();
  }
  head_ = register_module("head", Head(features, recipe.head, recipe.linear_path, recipe.dropout));
}

void NetworkImpl::SetSummaryScales(const torch::Tensor& summaries) {
  summary_mean_.copy_(summaries.mean(0));
  summary_std_.copy_(summaries.std(0).clamp_min(kMinSummaryStd));
  if (recipe_.decorrelate)
    band_whitening_.copy_(Whitening(Standardise(summaries).slice(1, 0, Bands())));
}

torch::Tensor NetworkImpl::Summarise(const torch::Tensor& maps) const {
  // Each wavelet makes a field of the map's size.
  constexpr int kFields = 8;
  std::vector<torch::Tensor> parts = maps.split(InferenceBatch(maps.size(1), kFields, device()));
  for (torch::Tensor& part : parts) part = (*summaries_)(part);
  return torch::cat(parts);
}

torch::Tensor NetworkImpl::Standardise(const torch::Tensor& summaries) const {
  torch::Tensor scaled = (summaries - summary_mean_) / summary_std_;
  if (!recipe_.decorrelate) return scaled;
  // Neighbouring bands move together, so a prior on their weights would hide the spectrum's shape.
  return torch::cat({scaled, scaled.slice(1, 0, Bands()).mm(band_whitening_)}, 1);
}

torch::Tensor NetworkImpl::Views(const torch::Tensor& maps, int first, int count) const {
  if (!swin_) return {};
  // No telescope measures a map's mean.
  torch::Tensor images = (maps - maps.mean({1, 2}, /*keepdim=*/true)) / map_std_uk_;
  if (const int64_t side = swin_->shape().side; side != maps.size(1)) {
    images = at::_upsample_bilinear2d_aa(images.unsqueeze(1), {side, side}, /*align_corners=*/false)
                 .squeeze(1);
  }
  std::vector<torch::Tensor> views(count);
  for (int i = 0; i < count; ++i) views[i] = View(images, first + i);
  return torch::cat(views);
}

torch::Tensor NetworkImpl::Features(const torch::Tensor& standardised_summaries,
                                    const torch::Tensor& views, int view_count,
                                    int steps_done) const {
  if (!swin_) return standardised_summaries;
  const torch::Tensor learned =
      swin_->Run(views, steps_done, swin_->shape().Steps()).unflatten(0, {view_count, -1}).mean(0);
  return recipe_.summaries ? torch::cat({standardised_summaries, learned}, 1) : learned;
}

}  // namespace ksztau
