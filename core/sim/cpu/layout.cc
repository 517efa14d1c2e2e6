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
      tile_stride(kTileWidth * ((n + 2) | 1)),
      row_stride(RoundUp(n + 3, 16)) {}

size_t PlaneLayout::Bytes() const {
  return std::max({sizeof(Complex) * mode_lines * mode_stride,
                   sizeof(Complex) * CeilDiv(pairs, kTileWidth) * tile_stride,
                   sizeof(float) * (n + 2) * row_stride});
}

int DepositSlabs(const Grid& grid, int threads) {
  // More slabs balance the threads better, but each must also hold the planes around it.
  constexpr int kSlabsPerThread = 4;
  constexpr int kMinSlabPlanes = 8;
  return std::clamp(kSlabsPerThread * (threads - 1), 1, grid.n_los / kMinSlabPlanes);
}

int64_t CpuSimulatorPeakBytes(const Grid& grid, int threads, int maps_per_pass) {
  // A thread holds six fields of its plane, and the planes that its first particles reach.
  constexpr int kPlanesPerThread = 24;
  constexpr int kPlanesAroundASlab = 5;
  const int potentials = 4 * grid.n_los;
  const int deposits = maps_per_pass + 1;
  const int depositing = deposits * (grid.n_los + kPlanesAroundASlab * DepositSlabs(grid, threads));
  const int reionizing = (deposits + 1) * grid.n_los;
  return (std::max({potentials, depositing, reionizing}) + kPlanesPerThread * threads) *
         static_cast<int64_t>(PlaneLayout(grid.n_side).Bytes());
}

}  // namespace ksztau
