#pragma once

#include "core/sim/cpu/particles.h"

namespace ksztau {

// Eqs. 3 and 4 of the paper: δ_z, as the modes of each plane, from the counts of the density at z̄.
Cube RedshiftContrast(Workspace& workspace, const Cube& density, const Reionization& reionization);

struct IonizationSummary {
  IonizationHistory history;
  double density_std = 0;
  double zre_std = 0;
};

// Finds z_re in every cell, and clears the momentum of those that are still neutral when the light
// cone passes them.
IonizationSummary Ionize(Workspace& workspace, const Cube& redshift_contrast, double zbar,
                         const LightCone& cone, Deposits& deposits);

}  // namespace ksztau
