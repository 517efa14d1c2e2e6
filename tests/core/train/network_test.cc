#include "core/train/network.h"

#include <gtest/gtest.h>
#include <torch/utils.h>

namespace ksztau {
namespace {

class Decorrelation : public testing::Test {
 protected:
  Decorrelation() { torch::manual_seed(1); }

  // Bands that differ by a hundredth of what they share.
  at::Tensor Powers(int64_t maps) const {
    return at::randn({maps, 1}) + 0.01 * at::randn({maps, network_->Bands()});
  }

  at::Tensor Decorrelated(const at::Tensor& powers) const {
    return network_->Standardise(powers).slice(1, network_->Bands());
  }

  Network network_{MakeRecipe("ridge", {{"decorrelate", "true"}}), 128, 10.0};
};

TEST_F(Decorrelation, GivesNewMapsIndependentBandsOfUnitVariance) {
  network_->SetSummaryScales(Powers(5000));
  EXPECT_TRUE(
      at::allclose(at::cov(Decorrelated(Powers(5000)).t()), at::eye(network_->Bands()), 0, 0.12));
}

TEST_F(Decorrelation, DoesNotInflateNewMapsAfterFewerMapsThanBands) {
  network_->SetSummaryScales(Powers(network_->Bands() - 2));
  EXPECT_LT(Decorrelated(Powers(500)).std().item<double>(), 1.5);
}

}  // namespace
}  // namespace ksztau
