#include "core/sky/cosine.h"

#include <gtest/gtest.h>
#include <torch/utils.h>

namespace ksztau {
namespace {

TEST(CosineTransform, IsItsDefinitionAtAnySizeAndReach) {
  torch::manual_seed(1);
  for (const auto& [side, reach] :
       {std::pair{37, 37}, {300, 300}, {301, 301}, {301, 280}, {128, 128}, {301, 20}}) {
    const at::Tensor pixels = at::arange(side, at::kDouble) + 0.5;
    at::Tensor basis = at::cos(at::outer(at::arange(reach, at::kDouble), pixels) * (M_PI / side));
    basis = (basis / basis.norm(2, 1, /*keepdim=*/true)).to(at::kFloat);
    const CosineTransform transform(side);
    const at::Tensor maps = at::randn({2, side, side});
    const at::Tensor modes = basis.matmul(maps).matmul(basis.t());
    EXPECT_TRUE(at::allclose(transform.ToModes(maps, reach), modes, 0, 2e-5)) << side;
    EXPECT_TRUE(
        at::allclose(transform.ToMaps(modes), basis.t().matmul(modes).matmul(basis), 0, 2e-5))
        << side;
  }
}

}  // namespace
}  // namespace ksztau
