#pragma once

#include <span>
#include <vector>

#include "core/sim/cpu/workspace.h"
#include "core/sim/sightlines.h"

namespace ksztau {

// Σ weights[z] · counts[z] along each sightline, over the planes that `sightlines` samples. The
// map is n_side × n_side, row by row.
std::vector<float> Project(Workspace& workspace, const Sightlines& sightlines, const Cube& counts,
                           std::span<const float> weights);

}  // namespace ksztau
