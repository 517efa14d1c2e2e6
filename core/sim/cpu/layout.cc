#include "core/sim/cpu/layout.h"

#include <algorithm>

#include "core/base/numeric.h"
#include "core/sim/physics.h"

namespace ksztau {

int LineStride(int length) { return RoundUp(length, 16) + 8; }

PlaneLayout::PlaneLayout(int n_side)
    : n(n_side),
      mode_lines(n / 2 + 1),
      mode_stride(RoundUp(n, 16)),
      pairs(CeilDiv(n, 2)),
      pair_stride(LineStride(pairs)),
      row_stride(RoundUp(n + 3, 16)) {}

size_t PlaneLayout::Bytes() const {
  return std::max({sizeof(Complex) * mode_lines * mode_stride, sizeof(Complex) * n * pair_stride,
                   sizeof(float) * (n + 2) * row_stride});
}

int64_t CpuSimulatorPeakBytes(const Grid& grid, int threads) {
  // A thread holds six fields of its plane, and the planes that its first particles reach.
  constexpr int64_t kPlanesPerThread = 24;
  constexpr int64_t kCubes = 4;
  return (kCubes * grid.n_los + kPlanesPerThread * threads) *
         static_cast<int64_t>(PlaneLayout(grid.n_side).Bytes());
}

}  // namespace ksztau
