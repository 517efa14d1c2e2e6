#include "core/sim/cpu/simulator.h"

#include <gmock/gmock.h>

#include "tests/support/band_powers.h"

namespace ksztau {
namespace {

// The parameters of the published runs of ksz_2lpt (RobertxPearce/zreion-gpu-port,
// results/cpu-baseline-v2). docs/physics.md says where each figure below comes from.
constexpr Reionization kReference{.zbar = 8, .alpha = 0.5, .k0_h_mpc = 1.05, .b0 = 0.45};

struct ReferenceRow {
  double density_std;
  double zre_std;
  std::array<double, 3> neutral_by_volume;  // At z = 7, 8 and 9.
  std::array<double, 3> neutral_by_mass;
  double tau;
};

void ExpectRow(const SimulatedMap& map, const ReferenceRow& row) {
  EXPECT_NEAR(map.density_std / row.density_std, 1, 0.005);
  EXPECT_NEAR(map.zre_std / row.zre_std, 1, 0.005);
  EXPECT_NEAR(map.tau, row.tau, 0.00005);
  for (int i = 0; i < 3; ++i) {
    EXPECT_NEAR(1 - map.history.by_volume[700 + 100 * i], row.neutral_by_volume[i], 0.003);
    EXPECT_NEAR(1 - map.history.by_mass[700 + 100 * i], row.neutral_by_mass[i], 0.003);
  }
}

BoxSpec Box(int n_los, int n_side, Geometry geometry = Geometry::kSky) {
  return {.grid = {n_los, n_side, 2000}, .geometry = geometry, .cosmology = {}};
}

TEST(ReferenceFigures, At256Cubed) {
  ExpectRow(CpuSimulator(Box(256, 256), 2).Simulate({.seed = 1, .reionization = kReference}),
            {0.1198, 0.604, {0.033, 0.531, 0.941}, {0.025, 0.485, 0.925}, 0.05805});
}

TEST(ReferenceFigures, AtThePapersCellSize) {
  ExpectRow(CpuSimulator(Box(1024, 256), 2).Simulate({.seed = 1, .reionization = kReference}),
            {0.2546, 0.940, {0.115, 0.566, 0.865}, {0.076, 0.468, 0.802}, 0.05993});
}

TEST(ReferenceFigures, SkyBandPowersOverSixteenSeeds) {
  constexpr std::array kEdges = {200.0, 500.0, 1000.0, 1500.0, 2000.0};
  const BoxSpec box = Box(256, 256);
  CpuSimulator simulator(box, 2);
  std::array<double, 4> mean{};
  for (uint64_t seed = 1; seed <= 16; ++seed) {
    const auto spectrum = TaperedSpectrum(
        simulator.Simulate({.seed = seed, .reionization = kReference}).ksz, box.FieldDeg());
    for (int i = 0; i < 4; ++i) mean[i] += MeanBandPower(spectrum, kEdges[i], kEdges[i + 1]) / 16;
  }
  std::cout << "band powers in µK²: " << testing::PrintToString(mean) << '\n';
  EXPECT_THAT(mean,
              testing::Pointwise(testing::DoubleNear(0.2), std::array{0.88, 1.16, 1.62, 1.90}));
}

TEST(Simulator, GivesTheSameBitsOnAnyNumberOfThreads) {
  for (const BoxSpec& box : {Box(64, 64), Box(101, 37), Box(48, 48, Geometry::kPaper)}) {
    const MapSpec spec{.seed = 9, .reionization = kReference};
    const SimulatedMap first = CpuSimulator(box, 1).Simulate(spec);
    for (const int threads : {2, 5}) {
      const SimulatedMap map = CpuSimulator(box, threads).Simulate(spec);
      EXPECT_EQ(map.ksz, first.ksz);
      EXPECT_EQ(map.tau, first.tau);
      EXPECT_EQ(map.zre_std, first.zre_std);
    }
  }
}

TEST(Simulator, KeepsNothingFromOneMapToTheNext) {
  CpuSimulator simulator(Box(45, 45), 2);
  const SimulatedMap first = simulator.Simulate({.seed = 1, .reionization = kReference});
  EXPECT_NE(simulator.Simulate({.seed = 2, .reionization = kReference}).ksz, first.ksz);
  EXPECT_EQ(simulator.Simulate({.seed = 1, .reionization = kReference}).ksz, first.ksz);
}

TEST(Simulator, AMapIsTheSameAloneAndAmongOthersOfItsBox) {
  DatasetSpec dataset;
  dataset.box = Box(50, 33);
  dataset.count = 7;
  dataset.maps_per_box = 5;
  const std::vector<MapSpec> specs = DrawMaps(dataset);
  CpuSimulator together(dataset.box, 2);
  CpuSimulator alone(dataset.box, 1);
  size_t made = 0;
  together.Simulate(specs, 3, [&](const SimulatedMap& map) {
    const SimulatedMap expected = alone.Simulate(specs.at(made++));
    EXPECT_EQ(map.ksz, expected.ksz);
    EXPECT_EQ(map.tau, expected.tau);
  });
  EXPECT_EQ(made, 7);
  EXPECT_EQ(specs[4].seed, specs[0].seed);
  EXPECT_NE(specs[5].seed, specs[0].seed);
}

TEST(Simulator, StaysFiniteAtTheEndsOfItsParameters) {
  CpuSimulator simulator(Box(512, 16), 2);
  for (const Reionization& extreme :
       {Reionization{6, 0, 1000, 2}, {20, 0, 1000, 2}, {6, 5, 0.001, 0.01}}) {
    const SimulatedMap map = simulator.Simulate({.seed = 1, .reionization = extreme});
    EXPECT_THAT(map.tau, testing::AllOf(testing::Gt(0.01), testing::Lt(0.4)));
    EXPECT_THAT(map.ksz, testing::Each(testing::FloatNear(0, 1e-3)));
  }
}

TEST(Simulator, TheConventionChangesTauButNotTheMap) {
  BoxSpec box = Box(1024, 64);
  const SimulatedMap physical =
      CpuSimulator(box, 2).Simulate({.seed = 1, .reionization = kReference});
  box.tau_convention = {.mass_weighted = false, .helium_iii = false};
  const SimulatedMap other = CpuSimulator(box, 2).Simulate({.seed = 1, .reionization = kReference});
  EXPECT_EQ(other.ksz, physical.ksz);
  EXPECT_NEAR(physical.tau - other.tau, 0.0024 + 0.0011, 0.0002);
}

TEST(Simulator, GasMovingAwayCoolsTheMap) {
  const BoxSpec box = Box(64, 64);
  const OpticalDepth transparent(box.cosmology, {.by_volume = {0}, .by_mass = {0}});
  EXPECT_LT(KszWeight(box, MakeLightCone(box).planes[10], transparent), 0);
}

}  // namespace
}  // namespace ksztau
