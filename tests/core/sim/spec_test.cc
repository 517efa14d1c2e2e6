#include "core/sim/spec.h"

#include <cmath>
#include <set>

#include "core/base/error.h"
#include "core/sim/cpu/layout.h"
#include "tests/support/throws.h"

namespace ksztau {
namespace {

DatasetSpec Quick() {
  DatasetSpec spec;
  spec.box.grid = PresetGrid("quick");
  return spec;
}

TEST(DatasetSpec, PresetsAreValidAndCoverThePapersField) {
  for (const char* name : {"quick", "standard", "full"}) {
    DatasetSpec spec;
    spec.box.grid = PresetGrid(name);
    EXPECT_NO_THROW(Validate(spec));
    EXPECT_NEAR(spec.box.FieldDeg(), 16.29, 0.005);
  }
}

TEST(DatasetSpec, RefusesWhatCannotBeSimulated) {
  const auto refused = [](const char* reason, void (*change)(DatasetSpec&)) {
    DatasetSpec spec = Quick();
    change(spec);
    EXPECT_REFUSAL(Validate(spec), InvalidInput, reason);
  };
  refused("zbar must be", [](DatasetSpec& s) { s.prior.zbar = {-1, -1}; });
  refused("k0 must be", [](DatasetSpec& s) { s.prior.k0_h_mpc.low = 0; });
  refused("alpha must be", [](DatasetSpec& s) { s.prior.alpha.high = NAN; });
  refused("b0 must be", [](DatasetSpec& s) { s.prior.b0 = INFINITY; });
  refused("reversed: write 7:9", [](DatasetSpec& s) { s.prior.zbar = {9, 7}; });
  refused("redshift must be", [](DatasetSpec& s) { s.box.z_far = 40; });
  refused("thinner than one cell", [](DatasetSpec& s) { s.box.z_far = 6; });
  refused("give a table", [](DatasetSpec& s) { s.box.cosmology.omega_m = 0.3; });
  refused("sigma8 must be", [](DatasetSpec& s) { s.box.cosmology.sigma8 = NAN; });
  refused("this grid needs 0.00314 to 1",
          [](DatasetSpec& s) { s.box.power_table = {{0.01, 1e4}, {10, 1}}; });
  refused("in row 2 of the parameters, alpha",
          [](DatasetSpec& s) { s.UseList({{8, 0.5, 1, 0.5}, {8, NAN, 1, 0.5}}); });
  refused("count", [](DatasetSpec& s) { s.count = 0; });
  refused("cells across", [](DatasetSpec& s) { s.box.grid.n_side = 0; });
  refused("the box must be", [](DatasetSpec& s) { s.box.grid.box_mpc_h = NAN; });
  refused("would repeat structure", [](DatasetSpec& s) { s.box.grid.box_mpc_h = 1000; });
  refused("would repeat structure", [](DatasetSpec& s) { s.box.grid.box_mpc_h = 1e-300; });
}

TEST(DatasetSpec, SizesPast32BitsAreCounted) {
  const Grid grid{.n_los = 2048, .n_side = 2048, .box_mpc_h = 2000};
  EXPECT_EQ(grid.Cells(), int64_t{1} << 33);
  EXPECT_NEAR(static_cast<double>(CpuSimulatorPeakBytes(grid, 1, 1)) / 0x1p37, 1, 0.05);
}

TEST(DrawMaps, SpansThePrior) {
  const std::vector<MapSpec> maps = DrawMaps(Quick());
  std::set<int> parts;
  for (const MapSpec& map : maps) {
    parts.insert(static_cast<int>((map.reionization.zbar - 7) / 2 * 1000));
  }
  EXPECT_EQ(parts.size(), 1000);
  EXPECT_EQ(*parts.rbegin(), 999);
}

TEST(DrawMaps, NeighbouringSeedsShareNoBox) {
  std::set<uint64_t> boxes;
  DatasetSpec spec = Quick();
  for (spec.seed = 0; spec.seed < 20; ++spec.seed) {
    for (const MapSpec& map : DrawMaps(spec)) boxes.insert(map.seed);
  }
  EXPECT_EQ(boxes.size(), 20 * spec.count);
}

TEST(DrawMaps, AMapsOwnRecordGivesItAgain) {
  const MapSpec original = DrawMaps(Quick())[17];
  DatasetSpec again = Quick();
  again.count = 1;
  again.seed = original.seed;
  again.prior.zbar = {original.reionization.zbar, original.reionization.zbar};
  EXPECT_NO_THROW(Validate(again));
  EXPECT_EQ(DrawMaps(again)[0].seed, original.seed);
  EXPECT_EQ(DrawMaps(again)[0].reionization.zbar, original.reionization.zbar);
}

}  // namespace
}  // namespace ksztau
