#pragma once

// How the CPU simulator lays out its memory, and how much it takes. Needs no FFTW.

#include <cstddef>
#include <cstdint>

#include "core/sim/grid.h"

namespace ksztau {

inline constexpr size_t kCacheLineBytes = 64;

// A stride for lines of `length` numbers: whole cache lines, with room for one more number, and an
// odd count of them so that a column spreads over all cache sets.
int LineStride(int length);

// How the forms of a plane lie in memory. Strides count elements.
struct PlaneLayout {
  explicit PlaneLayout(int n_side);

  size_t Bytes() const;

  int n;
  // Modes: line kx, for kx = 0 … n/2, holds every ky. The negative kx are their conjugates.
  int mode_lines;
  int mode_stride;
  // Half transformed: line kx, for all n of them, holds row y + i · row (y + pairs) at index y.
  // Two real rows thus share one complex transform. The lines are cut into tiles, each of which is
  // contiguous, since a transpose across a thousand pages would overflow the TLB.
  static constexpr int kTileWidth = 8;
  int pairs;
  int tile_stride;
  // Reals and counts: row y holds every x. A deposit uses two more rows and three more columns.
  int row_stride;
};

// Into how many slabs of planes the particles are shared out.
int DepositSlabs(const Grid& grid, int threads);

int64_t CpuSimulatorPeakBytes(const Grid& grid, int threads, int maps_per_pass);

}  // namespace ksztau
