#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "core/sim/cpu/plane_fft.h"

namespace ksztau {

// ∂ˣ∂ʸ of a cube of modes, as plain values in the order z, y, x.
inline std::vector<float> Values(Workspace& workspace, const Cube& cube, int x = 0, int y = 0) {
  const Grid& grid = workspace.grid();
  std::vector<float> values(grid.Cells());
  workspace.ParallelFor(grid.n_los, [&](int z, Scratch scratch) {
    ForEachRow(workspace, scratch, std::array{PlaneDerivative{.plane = &cube[z], .x = x, .y = y}},
               [&](int row, std::span<float* const> rows) {
                 std::copy_n(rows[0], grid.n_side,
                             &values[(int64_t{z} * grid.n_side + row) * grid.n_side]);
               });
  });
  return values;
}

// Calls visit(index, x, y, z) for each node.
template <typename Visit>
void ForEachNode(const Grid& grid, const Visit& visit) {
  int64_t index = 0;
  for (int z = 0; z < grid.n_los; ++z) {
    for (int y = 0; y < grid.n_side; ++y) {
      for (int x = 0; x < grid.n_side; ++x) visit(index++, x, y, z);
    }
  }
}

}  // namespace ksztau
