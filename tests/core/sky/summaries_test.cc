#include "core/sky/summaries.h"

#include <gtest/gtest.h>
#include <torch/utils.h>

namespace ksztau {
namespace {

at::Tensor Noise(int64_t maps, int64_t side) {
  torch::manual_seed(1);
  return at::randn({maps, side, side});
}

TEST(Summaries, OfWhiteNoiseAreFlatAndGaussian) {
  const Summaries summaries(128, {.bands = 24, .octaves = 3});
  const at::Tensor found = summaries(3 * Noise(200, 128));
  ASSERT_EQ(found.size(1), summaries.Size());
  const int64_t bands = summaries.Bands();
  EXPECT_TRUE(at::allclose(found.slice(1, 0, bands).exp().mean(0), at::full({bands}, 9.0), 0.12));
  EXPECT_NEAR(found.mean(0)[bands].item<double>(), std::sqrt(2 / M_PI), 0.005);
  EXPECT_NEAR(found.mean(0)[bands + 3].item<double>(), std::log(3), 0.03);
}

TEST(Summaries, SeeSmallScalePowerThatFollowsLargeScales) {
  const Summaries summaries(128, {.bands = 4, .octaves = 2});
  const at::Tensor patchy = Noise(1, 128) * (at::arange(128) < 64);
  EXPECT_GT(summaries(patchy)[0][-1].item<double>(),
            summaries(Noise(1, 128))[0][-1].item<double>() + 0.2);
}

TEST(Summaries, FindTheScaleOnWhichSmallScalePowerVaries) {
  const Summaries summaries(128, {.bands = 4, .octaves = 2, .envelopes = 1});
  // Six bands end at 4, 8, 16, 32, 64 and 128 half waves.
  const at::Tensor gain = 1 + 0.8 * at::cos((at::arange(128) + 0.5) * (12 * M_PI / 128));
  const at::Tensor spectrum = summaries(Noise(16, 128) * gain).mean(0).slice(0, -6);
  EXPECT_EQ(spectrum.argmax().item<int64_t>(), 2);
}

TEST(Summaries, IgnoreTheSymmetriesOfAMap) {
  const Summaries summaries(37, {.bands = 24, .octaves = 6, .envelopes = 3});
  const at::Tensor maps = Noise(2, 37);
  EXPECT_TRUE(
      at::allclose(summaries(5 - maps.flip(1).transpose(1, 2)), summaries(maps), 1e-3, 1e-4));
}

TEST(Summaries, StayFiniteWithMoreBandsThanASmallMapHasModes) {
  const Summaries summaries(16, {.bands = 256, .octaves = 10, .envelopes = 9});
  EXPECT_LT(summaries.Bands(), 40);
  EXPECT_GT(summaries(Noise(50, 16)).slice(1, 0, summaries.Bands()).min().item<double>(), -10);
  EXPECT_TRUE(summaries(at::zeros({1, 16, 16})).isfinite().all().item<bool>());
}

}  // namespace
}  // namespace ksztau
