#pragma once

#include "core/sim/cpu/lpt.h"
#include "core/sim/light_cone.h"

namespace ksztau {

// Both are counts on the same grid.
struct Deposits {
  // 1 + δ_m at one time, in units of kCountsPerParticle.
  Cube density;
  // (1 + δ_m) v_los with each particle at the time of the plane that it started in, in units of
  // kCountsPerKmS. Complete in the light cone's visible planes.
  Cube momentum;
};

// Moves one particle per cell, once to the time of `snapshot` and once onto the light cone.
Deposits MoveAndDeposit(Workspace& workspace, Potentials potentials, Growth snapshot,
                        const LightCone& cone, Geometry geometry);

}  // namespace ksztau
