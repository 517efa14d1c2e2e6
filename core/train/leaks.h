#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "core/io/shard.h"

namespace ksztau {

// On a real sky, position in a map says nothing about τ. Each test is the leave-one-out R² of τ
// from features that only describe position, which should be zero.
struct LeakTests {
  int64_t maps = 0;  // None if there were too few boxes to test.
  double grid_r2 = 0;
  double ring_r2 = 0;  // Zero if the field is too small for its scales.

  // With few maps, chance alone gives some.
  bool Leaks() const {
    return maps > 0 && std::max(grid_r2, ring_r2) > std::max(0.05, 15 / static_cast<double>(maps));
  }
};

// With one map from each box among `indices`, up to some hundreds. It is tensor work.
LeakTests TestForLeaks(const MapSet& maps, std::span<const int64_t> indices, double field_deg);

}  // namespace ksztau
