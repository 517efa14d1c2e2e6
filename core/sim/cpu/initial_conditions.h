#pragma once

#include <cstdint>
#include <functional>

#include "core/sim/cpu/workspace.h"
#include "core/sim/radial_table.h"

namespace ksztau {

// Writes the modes δ(kx, ky, every kz) of the linear density at z = 0, for δ(x) = Σ δ(k) e^(ikx).
// Called from many threads.
using DensityModes = std::function<void(int x_index, int y_index, Complex* modes)>;

// A Gaussian field with no power at k = 0 or on the Nyquist planes. The result refers to
// `workspace` and `amplitude`.
DensityModes GaussianField(const Workspace& workspace, const RadialTable& amplitude, uint64_t seed);

}  // namespace ksztau
