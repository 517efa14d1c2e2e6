#include "core/io/sharding.h"

#include <gtest/gtest.h>

#include "core/base/random.h"

namespace ksztau {
namespace {

TEST(CutIntoShards, CoversEveryMapOnceAndKeepsSmallBoxesWhole) {
  Random random(1, RandomStream::kModes);
  for (int trial = 0; trial < 500; ++trial) {
    DatasetSpec spec;
    const int n = 16 << random.Below(8);
    spec.box.grid = {n, n, 2000};
    spec.count = 1 + random.Below(3000);
    spec.maps_per_box = 1 + random.Below(12);
    const std::vector<MapRun> runs = CutIntoShards(spec, trial % 2 == 0);
    int64_t next = 0;
    for (const auto& [first, count] : runs) {
      ASSERT_EQ(first, next);
      ASSERT_GE(count, 1);
      ASSERT_LE(count, runs.front().count);
      ASSERT_TRUE(spec.maps_per_box > 8 || first % spec.maps_per_box == 0);
      next += count;
    }
    ASSERT_EQ(next, spec.count);
  }
}

}  // namespace
}  // namespace ksztau
