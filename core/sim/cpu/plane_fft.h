#pragma once

#include <functional>
#include <span>

#include "core/sim/cpu/workspace.h"

namespace ksztau {

// ∂ˣ∂ʸ of the plane with these modes.
struct PlaneDerivative {
  const Plane* plane;
  int x = 0;
  int y = 0;
};

// Transforms up to six fields of one plane to real space, without ever storing them whole. `use`
// gets row y of each, for every y in a fixed order, and may overwrite the rows. Unnormalised.
void ForEachRow(Workspace& workspace, Scratch scratch, std::span<const PlaneDerivative> fields,
                const std::function<void(int y, std::span<float* const> rows)>& use);

// The modes of the plane whose rows `fill` writes. Unnormalised.
Plane PlaneToModes(Workspace& workspace, Scratch scratch,
                   const std::function<void(int y, float* row)>& fill);

}  // namespace ksztau
