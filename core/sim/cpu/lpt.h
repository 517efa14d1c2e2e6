#pragma once

#include "core/sim/cpu/initial_conditions.h"
#include "core/sim/cpu/workspace.h"

namespace ksztau {

// A potential and its derivative along the line of sight, as the modes of each plane. Derivatives
// across a plane need no further cube.
struct Potential {
  Cube phi;
  Cube phi_z;
};

// ∇²φ₁ = δ and ∇²φ₂ = Σ_{i<j} (φ₁,ii φ₁,jj − φ₁,ij²). The displacements are ψ₁ = −∇φ₁ and
// ψ₂ = ∇φ₂, in Mpc/h. These four cubes are the simulator's peak of memory.
struct Potentials {
  Potential first;
  Potential second;
};

Potentials SolveSecondOrderLpt(Workspace& workspace, const DensityModes& density);

}  // namespace ksztau
