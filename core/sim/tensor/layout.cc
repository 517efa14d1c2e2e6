#include "core/sim/tensor/layout.h"

#include <algorithm>

#include "core/sim/light_cone.h"

namespace ksztau {

int64_t TensorSimulatorPeakBytes(const BoxSpec& box, int maps_per_pass) {
  // Six fields go to real space at once. Each has its modes, the transform's work area and its
  // values.
  constexpr int64_t kSlabs = int64_t{6} * 3;
  const Grid& grid = box.grid;
  const int64_t n = grid.n_side;
  const int64_t potentials = 4 * grid.n_los * n * 2 * (n / 2 + 1);
  const int64_t deposits = maps_per_pass * grid.Cells() + MakeLightCone(box).Size() * n * n;
  return 4 * (potentials + deposits + kSlabs * std::min(kSlabCells, grid.Cells()));
}

}  // namespace ksztau
