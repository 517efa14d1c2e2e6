#include "core/sky/band_powers.h"

#include <cmath>
#include <numbers>
#include <random>

#include "core/base/error.h"
#include "tests/support/throws.h"

namespace ksztau {
namespace {

using std::numbers::pi;

TEST(BandPowers, WhiteNoiseHasTheVarianceOfAPixelTimesItsArea) {
  for (const int side : {256, 255}) {
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
    std::normal_distribution<float> pixel(1e-4, 1e-6);
    std::vector<float> map(side * side);
    const BandPowers bands(side, 10, {2000, 3000, 4000});
    constexpr int kMaps = 30;  // One scatters by 2.5%.
    std::array<double, 2> mean{};
    for (int i = 0; i < kMaps; ++i) {
      for (float& value : map) value = pixel(random);
      const std::vector<double> powers = bands(map);
      for (const int band : {0, 1}) mean[band] += powers[band] / kMaps;
    }
    const double c_ell = std::pow(2.7255 * (10 * pi / 180) / side, 2);
    // The mean of ℓ² over a ring is that of its two edges'.
    EXPECT_NEAR(mean[0] / (c_ell * 6.5e6 / (2 * pi)), 1, 0.02);
    EXPECT_NEAR(mean[1] / (c_ell * 12.5e6 / (2 * pi)), 1, 0.02);
  }
}

TEST(BandPowers, NoDefaultBandIsEmpty) {
  for (const int side : {16, 17, 100, 1024}) {
    for (const double field_deg : {0.1, 16.29, 90.0}) {
      const std::vector<double> edges = BandPowers(side, field_deg).edges();
      EXPECT_GE(edges.size(), 6);
      EXPECT_NEAR(edges.back() / (180 * side / field_deg), 1, 0.07);
    }
  }
}

TEST(BandPowers, RefusesEdgesThatGiveNoNumber) {
  EXPECT_REFUSAL(BandPowers(16, 10, {1, 30, 100}), InvalidInput, "from ℓ = 1 to 30 is empty");
  EXPECT_REFUSAL(BandPowers(16, 10, {100, 1000, 2000}), InvalidInput, "Nyquist frequency is 288");
  EXPECT_REFUSAL(BandPowers(16, 10, {100}), InvalidInput, "2 to 1001 edges");
  for (const double last : {50.0, 100.0, std::nan(""), HUGE_VAL}) {
    EXPECT_REFUSAL(BandPowers(16, 10, {100, last}), InvalidInput, "finite and rise");
  }
}

}  // namespace
}  // namespace ksztau
