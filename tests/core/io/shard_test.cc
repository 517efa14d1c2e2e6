#include "core/io/shard.h"

#include "tests/support/temp_folder.h"
#include "tests/support/throws.h"
#include "tests/support/toy_maps.h"

namespace ksztau {
namespace {

TEST(Shard, KeepsAMapWithItsLabelsAcrossFiles) {
  const TempFolder folder;
  const std::vector paths = {folder / "a", folder / "b"};
  ToyMaps(paths[0], 3, 1);
  Random random(2, RandomStream::kModes);
  SimulatedMap map = ToyMap(INT64_MAX, random);
  map.zre_std = 0.9;
  map.history.by_mass[800] = 0.25;
  ShardWriter writer(kToySide);
  writer.Add(map);
  writer.Write(paths[1], {"test"});

  const MapSet maps(paths);
  ASSERT_EQ(maps.size(), 4);
  EXPECT_THAT(maps[3].ksz, testing::ElementsAreArray(map.ksz));
  EXPECT_EQ(maps[3].tau, map.tau);
  EXPECT_EQ(maps[3].zre_std, 0.9);
  EXPECT_EQ(maps[3].spec.seed, INT64_MAX);
  EXPECT_THAT(maps[3].spec.reionization, testing::FieldsAre(8, 0.5, 1, 0.6));
  EXPECT_EQ(maps.history_redshifts()[80], 8);
  EXPECT_EQ(maps[3].ionized_by_mass[80], 0.25);
}

TEST(Shard, NeverStoresANan) {
  Random random(2, RandomStream::kModes);
  SimulatedMap map = ToyMap(1, random);
  map.ksz[5] = NAN;
  EXPECT_REFUSAL(ShardWriter(kToySide).Add(map), std::runtime_error, "not finite");
}

}  // namespace
}  // namespace ksztau
