#pragma once

#include <span>

#include "core/sim/cpu/lpt.h"
#include "core/sim/motion.h"

namespace ksztau {

// All are counts on the same grid.
struct Deposits {
  // 1 + δ_m at each snapshot, in units of kCountsPerParticle.
  std::vector<Cube> densities;
  // (1 + δ_m) v_los with each particle at the time of the plane that it started in, in units of
  // kCountsPerKmS. Complete in the light cone's visible planes.
  Cube momentum;
};

// Moves one particle per cell to each snapshot, and onto the light cone. No deposit depends on
// which others are made with it.
Deposits MoveAndDeposit(Workspace& workspace, Potentials potentials,
                        std::span<const Motion> snapshots, std::span<const ConeMotion> cone);

}  // namespace ksztau
