#include "core/cosmo/cosmology.h"

#include <gtest/gtest.h>

#include <cmath>

#include "core/base/error.h"
#include "core/cosmo/ionization_history.h"
#include "core/cosmo/linear_power.h"

namespace ksztau {
namespace {

TEST(Cosmology, GivesTheKnownDistancesAndGrowth) {
  const Cosmology planck;
  EXPECT_NEAR(planck.DistanceMpcH(6), 5672.8, 0.06);
  EXPECT_NEAR(planck.DistanceMpcH(15), 7036.3, 0.06);
  EXPECT_NEAR(planck.RedshiftAt(planck.DistanceMpcH(11.3)), 11.3, 1e-8);
  EXPECT_NEAR(planck.Displacement(8).first, 0.14088, 1e-5);
  EXPECT_NEAR(planck.Displacement(8).second / (0.14088 * 0.14088), -3.0 / 7, 1e-4);
}

TEST(Cosmology, VelocityIsTheRateOfDisplacement) {
  const Cosmology planck;
  const double z = 7;
  const double dz = 1e-3;
  // v = a dx/dt = −H dx/dz
  const double rate = -100 * planck.HubbleOverH0(z) / (2 * dz);
  const Growth before = planck.Displacement(z + dz);
  const Growth after = planck.Displacement(z - dz);
  EXPECT_NEAR(planck.VelocityKmS(z).first / (rate * (before.first - after.first)), 1, 1e-3);
  EXPECT_NEAR(planck.VelocityKmS(z).second / (rate * (before.second - after.second)), 1, 1e-3);
}

TEST(OpticalDepth, OfInstantReionizationAtRedshiftEight) {
  IonizationHistory history;
  history.by_mass.assign(IonizationHistory::kSamples, 0);
  std::fill_n(history.by_mass.begin(), 800, 1);
  history.by_mass[800] = 0.5;
  const OpticalDepth depth(Cosmology{}, history);
  EXPECT_NEAR(depth.Total(), 0.05724, 1e-5);
  EXPECT_NEAR(OpticalDepth(Cosmology{}, history, {.helium_iii = false}).Total(), 0.05618, 1e-5);
  EXPECT_EQ(depth.UpTo(0), 0);
  EXPECT_LT(depth.UpTo(6), depth.UpTo(7));
  EXPECT_EQ(depth.UpTo(500), depth.Total());
}

TEST(LinearPower, IsScaledToSigma8) {
  EXPECT_NEAR(LinearPower::Planck2018(0.7).Sigma(8), 0.7, 1e-9);
}

TEST(LinearPower, FollowsAPowerLawBetweenAndBeyondItsSamples) {
  const LinearPower power(std::vector<PowerSample>{{0.1, 100}, {1, 1}});
  for (const double k : {0.01, 0.3, 50.0}) EXPECT_NEAR(power(k) * k * k / power(1), 1, 1e-9);
}

TEST(LinearPower, RefusesATableOutOfOrder) {
  EXPECT_THROW(LinearPower(std::vector<PowerSample>{{1, 1}, {0.1, 100}}), InvalidInput);
}

}  // namespace
}  // namespace ksztau
