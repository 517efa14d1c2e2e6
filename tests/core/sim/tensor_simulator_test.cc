#include <gmock/gmock.h>

#include "core/sim/cpu/simulator.h"
#include "core/sim/tensor/check.h"
#include "core/sim/tensor/simulator.h"

namespace ksztau {
namespace {

constexpr MapSpec kSpec{.seed = 3, .reionization = kTypicalReionization};

// Each test runs on the host, and again on every GPU that there is.
class TensorSimulatorTest : public testing::TestWithParam<Device> {};

TEST_P(TensorSimulatorTest, AgreesWithTheTunedSimulator) {
  // Even, odd and long grids. One has the paper's cells, and the finest has particles that leave
  // their tile's window.
  for (const Grid grid :
       {Grid{64, 64, 2000}, {45, 37, 2000}, {50, 21, 3000}, {1024, 32, 2000}, {4096, 16, 2000}}) {
    for (const Geometry geometry : {Geometry::kSky, Geometry::kPaper}) {
      const BoxSpec box{.grid = grid, .geometry = geometry};
      const SimulatedMap tuned = CpuSimulator(box, 2).Simulate(kSpec);
      // Slabs that do not divide the box.
      const SimulatedMap plain =
          NewTensorSimulator(box, GetParam(), grid.Cells() * 2 / 7)->Simulate(kSpec);
      const Difference difference = Compare(plain, tuned);
      EXPECT_TRUE(difference.IsSmall(grid)) << grid.n_los << ": " << difference.Description();
      EXPECT_NEAR(plain.density_std / tuned.density_std, 1, 1e-5);
      EXPECT_THAT(plain.history.by_volume,
                  testing::Pointwise(testing::DoubleNear(2e-4), tuned.history.by_volume));

      // With every cell ionized long before, none is on an edge and only rounding is left.
      const MapSpec early{.seed = 4, .reionization = {20, 0.5, 1, 0.01}};
      EXPECT_LT(Compare(NewTensorSimulator(box, GetParam())->Simulate(early),
                        CpuSimulator(box, 2).Simulate(early))
                    .map,
                1e-4);
    }
  }
}

TEST_P(TensorSimulatorTest, AgreesOnAStandardMapToOnePartInAThousand) {
  const BoxSpec box{.grid = PresetGrid("standard")};
  const Difference difference = Compare(NewTensorSimulator(box, GetParam())->Simulate(kSpec),
                                        CpuSimulator(box, 2).Simulate(kSpec));
  std::cout << difference.Description() << '\n';
  EXPECT_LT(difference.map, 1e-3);
}

TEST_P(TensorSimulatorTest, AMapIsTheSameAloneAndAmongOthersOfItsBox) {
  DatasetSpec dataset;
  dataset.box.grid = {40, 24, 2000};
  dataset.count = 5;
  dataset.maps_per_box = 3;
  const std::vector<MapSpec> specs = DrawMaps(dataset);
  size_t made = 0;
  NewTensorSimulator(dataset.box, GetParam())->Simulate(specs, 3, [&](const SimulatedMap& map) {
    const SimulatedMap alone =
        NewTensorSimulator(dataset.box, GetParam())->Simulate(specs.at(made++));
    EXPECT_EQ(map.ksz, alone.ksz);
    EXPECT_EQ(map.tau, alone.tau);
  });
  EXPECT_EQ(made, 5);
}

TEST_P(TensorSimulatorTest, PassesTheCheckThatAWorkerMakes) {
  EXPECT_NO_THROW(RequireAgreesWithHost(GetParam()));
}

std::vector<Device> HostAndGpus() {
  std::vector<Device> devices = SurveyGpus().gpus;
  devices.emplace_back();
  return devices;
}

INSTANTIATE_TEST_SUITE_P(Devices, TensorSimulatorTest, testing::ValuesIn(HostAndGpus()),
                         [](const auto& test) {
                           return test.param.IsGpu() ? "gpu" + std::to_string(test.index) : "host";
                         });

TEST(Difference, NoticesAWrongMapOrTau) {
  const SimulatedMap right = CpuSimulator({.grid = {32, 32, 2000}}, 1).Simulate(kSpec);
  SimulatedMap wrong = right;
  for (float& pixel : wrong.ksz) pixel *= 1.002F;
  EXPECT_NEAR(Compare(wrong, right).map, 0.002, 1e-6);
  EXPECT_FALSE(Compare(wrong, right).IsSmall(PresetGrid("standard")));
  wrong = right;
  wrong.ksz[5] = std::nanf("");
  EXPECT_FALSE(Compare(wrong, right).IsSmall(PresetGrid("standard")));
  wrong = right;
  wrong.tau += 1e-5;
  EXPECT_FALSE(Compare(wrong, right).IsSmall(PresetGrid("standard")));
}

}  // namespace
}  // namespace ksztau
