#include "core/sky/map_filter.h"

#include <algorithm>
#include <numbers>

#include "core/nn/state.h"

namespace ksztau {
namespace {

// Three waves at ℓ = 2000.
constexpr double kTaperDeg = 0.54;
// Of the strongest ring's power. Weaker ones hold only rounding, which must not be blown up.
constexpr double kLeastPower = 1e-10;

}  // namespace

MapFilter::MapFilter(int64_t side, double field_deg, double min_ell)
    : transform_(register_module("transform", std::make_shared<CosineTransform>(side))) {
  const at::Tensor position = (at::arange(side, at::kDouble) + 0.5) / side;
  const at::Tensor rise =
      at::minimum(position, 1 - position) / std::min(kTaperDeg / field_deg, 0.25);
  const at::Tensor taper = at::sin(rise.clamp_max(1) * (std::numbers::pi / 2)).square();
  taper_ = RegisterDerived(*this, "taper", at::outer(taper, taper).to(at::kFloat));
  const at::Tensor radii = ModeRadii(side);
  kept_ =
      RegisterDerived(*this, "kept", (radii > min_ell / EllPerRadius(field_deg)).to(at::kFloat));
  ring_of_mode_ = RegisterDerived(*this, "ring_of_mode", radii.to(at::kLong).flatten());
  gain_of_ring_ =
      register_buffer("gain_of_ring", at::ones({ring_of_mode_[-1].item<int64_t>() + 1}));
}

at::Tensor MapFilter::ModesOf(const at::Tensor& maps) const {
  return transform_->ToModes((maps - maps.mean({1, 2}, /*keepdim=*/true)).mul_(taper_)).mul_(kept_);
}

at::Tensor MapFilter::operator()(const at::Tensor& maps) const {
  return transform_->ToMaps(
      ModesOf(maps).mul_(gain_of_ring_.index_select(0, ring_of_mode_).view_as(kept_)));
}

at::Tensor MapFilter::RingPowers(const at::Tensor& maps) const {
  const auto by_ring = [&](const at::Tensor& modes) {
    return at::bincount(ring_of_mode_.cpu(), modes.flatten().cpu().to(at::kDouble));
  };
  return by_ring(ModesOf(maps).square_().sum(0)) / by_ring(kept_).clamp_min(1);
}

void MapFilter::Whiten(const at::Tensor& ring_powers) {
  gain_of_ring_.copy_(
      ring_powers.clamp_min(kLeastPower * ring_powers.max().item<double>()).rsqrt());
}

}  // namespace ksztau
