#include "core/train/split.h"

#include <set>

#include "core/base/error.h"
#include "tests/support/temp_folder.h"
#include "tests/support/throws.h"
#include "tests/support/toy_maps.h"

namespace ksztau {
namespace {

TEST(Split, KeepsEachBoxInOnePart) {
  const TempFolder folder;
  const MapSet maps = ToyMaps(folder / "maps", 300, 1, /*maps_per_box=*/3);
  const Split split = SplitByBox(maps, Recipe{}, 7);
  const auto boxes = [&](const std::vector<int64_t>& part) {
    std::set<uint64_t> seeds;
    for (const int64_t i : part) seeds.insert(maps[i].spec.seed);
    return seeds.size();
  };
  EXPECT_EQ(boxes(split.training), 70);
  EXPECT_EQ(boxes(split.validation), 15);
  EXPECT_EQ(boxes(split.test), 15);
  EXPECT_EQ(split.training.size() + split.validation.size() + split.test.size(), 300);
  EXPECT_NE(SplitByBox(maps, Recipe{}, 8).test, split.test);
}

TEST(Split, RefusesTooFewMaps) {
  EXPECT_REFUSAL(RequireEnoughBoxes(30, Recipe{}), InvalidInput, "too few maps");
}

}  // namespace
}  // namespace ksztau
