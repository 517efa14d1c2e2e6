#include "core/train/ridge.h"

#include <gtest/gtest.h>
#include <torch/utils.h>

#include <ranges>

namespace ksztau {
namespace {

std::vector<uint64_t> Boxes(int64_t maps, uint64_t maps_per_box) {
  return std::views::iota(int64_t{0}, maps) |
         std::views::transform([&](uint64_t i) { return i / maps_per_box; }) |
         std::ranges::to<std::vector>();
}

double Rms(const at::Tensor& values) { return values.square().mean().sqrt().item<double>(); }

TEST(Ridge, LeavingABoxOutIsTrainingWithoutIt) {
  torch::manual_seed(1);
  const at::Tensor features = at::randn({90, 20});
  const at::Tensor targets = features.mv(at::randn({20})) / 4 + 1 + 0.3 * at::randn({90});
  Head head(20, std::vector<int>{}, /*linear_path=*/false, /*dropout=*/0);
  const LeftOut left_out = SolveRidge(head, features, targets, Boxes(90, 3));
  const at::Tensor seen = head(features.slice(0, 87));
  SolveRidge(head, features.slice(0, 0, 87), targets.slice(0, 0, 87), Boxes(87, 3));
  const at::Tensor unseen = head(features.slice(0, 87));
  // The prior and the noise move a little too.
  EXPECT_LT(Rms(left_out.outputs.slice(0, 87) - unseen), 0.1 * Rms(seen - unseen));
}

TEST(Ridge, IsNotFooledByCopiesWithinABox) {
  torch::manual_seed(2);
  const at::Tensor features = at::randn({40, 60}).repeat_interleave(2, 0);
  const at::Tensor noise = at::randn({40}).repeat_interleave(2, 0);
  Head head(60, std::vector{32}, /*linear_path=*/true, /*dropout=*/0);
  const LeftOut left_out = SolveRidge(head, features, noise, Boxes(80, 2));
  EXPECT_GT(Rms(left_out.outputs - noise), 0.9 * Rms(noise));
}

TEST(Ridge, NarrowHiddenLayersLeaveOtherFeaturesLinear) {
  torch::manual_seed(3);
  Head head(5, std::vector{32}, /*linear_path=*/true, /*dropout=*/0);
  NarrowHiddenLayers(head, 2);
  const at::Tensor features = at::randn({50, 5});
  const auto bend = [&](int64_t feature) {
    const at::Tensor step = at::eye(5)[feature];
    return Rms(head(features + step) + head(features - step) - 2 * head(features));
  };
  EXPECT_GT(bend(1), 0.01);
  EXPECT_LT(bend(2), 1e-5);
}

}  // namespace
}  // namespace ksztau
