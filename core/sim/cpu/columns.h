#pragma once

#include <functional>
#include <span>

#include "core/sim/cpu/workspace.h"

namespace ksztau {

// The values of one transverse mode in every plane, or their transform along the line of sight.
struct Column {
  int x_index;
  int y_index;
  std::span<Complex* const> lines;  // One for each cube.
  Lines spare;                      // Three lines of scratch.
};

// Calls `transform` for each transverse mode of up to three cubes, and stores the lines that it
// leaves. If `read_first` is set, the first line starts as that cube's; the others start undefined.
void TransformColumns(Workspace& workspace, std::span<Cube* const> cubes, bool read_first,
                      const std::function<void(const Column&)>& transform);

// out = i k · in: the derivative along a line of modes. Runs on into the lines' padding.
void Differentiate(const Axis& axis, const Complex* in, Complex* out);

}  // namespace ksztau
