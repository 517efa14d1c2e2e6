#include "core/train/leaks.h"

#include <cmath>
#include <set>

#include "core/sky/cosine.h"
#include "core/train/network.h"

namespace ksztau {
namespace {

constexpr size_t kMinBoxes = 30;
constexpr size_t kMaxBoxes = 500;
constexpr double kRingLowEll = 150;
constexpr double kRingHighEll = 1000;
constexpr int64_t kRings = 4;
constexpr int64_t kMinRingModes = 20;
constexpr double kTiny = 1e-30;

// The mean squared step between neighbouring rows and columns, with the amplitude divided out.
// Taking the nearest cell repeats rows, in a pattern that tells the distance.
at::Tensor GridFeatures(const at::Tensor& map) {
  const at::Tensor steps =
      at::cat({map.diff(1, 0).square_().mean(1), map.diff(1, 1).square_().mean(0)}).to(at::kDouble);
  return steps / (steps.mean() + kTiny);
}

// Log power on degree scales in rings of equal area about the centre, less its mean over the rings.
// Velocities along the box's axis fail to cancel towards the edges.
class RingFeatures {
 public:
  RingFeatures(int64_t side, double field_deg) : transform_(side) {
    const double step = EllPerRadius(field_deg);
    const at::Tensor ell =
        step * ModeRadii(std::min<int64_t>(side, std::llround(kRingHighEll / step) + 1));
    band_ = ((ell >= kRingLowEll) & (ell < kRingHighEll)).to(at::kFloat);
    const at::Tensor offset = at::arange(side, at::kDouble) - static_cast<double>(side - 1) / 2;
    const at::Tensor radius = at::hypot(offset.unsqueeze(0), offset.unsqueeze(1)).flatten();
    const at::Tensor edges =
        std::get<0>(radius.sort()).index_select(0, at::arange(1, kRings) * (side * side / kRings));
    ring_of_pixel_ = at::bucketize(radius, edges);
  }

  bool HasModes() const { return band_.sum().item<int64_t>() >= kMinRingModes; }

  at::Tensor operator()(const at::Tensor& map) const {
    const at::Tensor power =
        transform_.ToMaps(transform_.ToModes(map - map.mean(), band_.size(0)) * band_).square_();
    const at::Tensor rings =
        at::log(at::bincount(ring_of_pixel_, power.flatten().to(at::kDouble)) + kTiny);
    return rings - rings.mean();
  }

 private:
  CosineTransform transform_;
  at::Tensor band_;
  at::Tensor ring_of_pixel_;
};

// Of ridge regression, at its best penalty.
double LeaveOneOutR2(const at::Tensor& features, const at::Tensor& tau) {
  const at::Tensor x =
      ((features - features.mean(0)) / (features.std(0) + 1e-12)).nan_to_num(0, 0, 0);
  const at::Tensor y = tau - tau.mean();
  const auto [values, vectors] = at::linalg_eigh(x.mm(x.t()));
  const at::Tensor shrinking =
      values /
      (values + at::logspace(0, 6, 13, 10, at::kDouble).unsqueeze(1));  // [penalty, vector]
  const at::Tensor fitted = (shrinking * y.matmul(vectors)).mm(vectors.t());
  const at::Tensor leverage =
      shrinking.mm(vectors.square().t()) + 1.0 / static_cast<double>(y.size(0));
  const auto error = ((y - fitted) / (1 - leverage)).square().mean(1).min().item<double>();
  return 1 - error / y.square().mean().item<double>();
}

}  // namespace

LeakTests TestForLeaks(const MapSet& maps, std::span<const int64_t> indices, double field_deg) {
  std::set<uint64_t> boxes;
  std::vector<int64_t> firsts;
  for (const int64_t i : indices) {
    if (boxes.insert(maps[i].spec.seed).second) firsts.push_back(i);
  }
  // Spread out, since imported maps may come in the order of τ.
  const size_t count = std::min(firsts.size(), kMaxBoxes);
  std::vector<int64_t> chosen(count);
  std::vector<double> values(count);
  for (size_t i = 0; i < count; ++i) {
    chosen[i] = firsts[i * firsts.size() / count];
    values[i] = maps[chosen[i]].tau;
  }
  const at::Tensor tau = at::tensor(values, at::kDouble);
  if (count < kMinBoxes || tau.max().equal(tau.min())) return {};

  const RingFeatures ring_features(maps.side(), field_deg);
  std::vector<at::Tensor> grids;
  std::vector<at::Tensor> rings;
  for (const int64_t index : chosen) {
    // Before any telescope, whose CMB would hide a leak from these tests but not from a model.
    const at::Tensor map = StackMicrokelvin({&maps[index].ksz, 1}, maps.side(), at::kCPU)[0];
    grids.push_back(GridFeatures(map));
    rings.push_back(ring_features(map));
  }
  return {.maps = std::ssize(chosen),
          .grid_r2 = LeaveOneOutR2(at::stack(grids), tau),
          .ring_r2 = ring_features.HasModes() ? LeaveOneOutR2(at::stack(rings), tau) : 0};
}

}  // namespace ksztau
