#pragma once

// Cutting grids of [batch, side, side, width] into squares.

#include <ATen/ATen.h>

namespace ksztau {

// Zeros after the last row and column.
inline at::Tensor PadTo(const at::Tensor& grid, int64_t side) {
  const int64_t extra = side - grid.size(1);
  return extra == 0 ? grid : at::constant_pad_nd(grid, {0, 0, 0, extra, 0, extra});
}

// [batch, side / size, side / size, size, size, width]
inline at::Tensor Squares(const at::Tensor& grid, int64_t size) {
  const int64_t count = grid.size(1) / size;
  return grid.reshape({grid.size(0), count, size, count, size, -1}).transpose(2, 3);
}

}  // namespace ksztau
