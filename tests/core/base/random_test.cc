#include "core/base/random.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace ksztau {
namespace {

// The known answers published with Random123.
TEST(Philox, MatchesItsAuthorsVectors) {
  EXPECT_THAT(Philox({0, 0, 0, 0}, 0),
              testing::FieldsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
  EXPECT_THAT(Philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822),
              testing::FieldsAre(0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1));
}

TEST(Random, StratifiedPutsOnePointInEachPart) {
  std::vector<double> points = Random(5, RandomStream::kHypercube).Stratified(100);
  EXPECT_FALSE(std::ranges::is_sorted(points));
  std::ranges::sort(points);
  for (int i = 0; i < 100; ++i) EXPECT_EQ(static_cast<int>(points[i] * 100), i);
}

TEST(Random, StreamsOfOneSeedDiffer) {
  EXPECT_NE(Random(1, RandomStream::kSplit).Permutation(20),
            Random(1, RandomStream::kBatches).Permutation(20));
}

}  // namespace
}  // namespace ksztau
