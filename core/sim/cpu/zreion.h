#pragma once

#include "core/sim/cpu/workspace.h"
#include "core/sim/simulator.h"

namespace ksztau {

// Eqs. 3 and 4 of the paper: δ_z, as the modes of each plane, from the counts of the density at z̄.
Cube RedshiftContrast(Workspace& workspace, const Cube& density, const RadialTable& bias);

// Finds z_re in every cell. In the light cone's visible planes, `density` is left with the momentum
// of the cells that are ionized by then, and zero in the others.
CellTally Ionize(Workspace& workspace, const Cube& redshift_contrast, float zbar,
                 const LightCone& cone, const Cube& momentum, Cube& density);

}  // namespace ksztau
