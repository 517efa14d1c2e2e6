#pragma once

// The factors that the simulator applies to Fourier modes.

#include <vector>

#include "core/cosmo/linear_power.h"
#include "core/sim/radial_table.h"
#include "core/sim/spec.h"

namespace ksztau {

// √(P/V): turns white noise into the linear density contrast at z = 0.
RadialTable DensityAmplitude(const Grid& grid, const LinearPower& power);

// Eq. 4 of the paper, times zreion's smoothing over 1 Mpc/h: turns δ_m into δ_z.
RadialTable ReionizationBias(const Grid& grid, const Reionization& reionization);

// One over what zreion divides out on an axis of n cells, by index of the transform. It is the
// window of cloud-in-cell although the deposit is triangular, because that is what reproduces the
// published runs (docs/physics.md).
std::vector<float> InverseDepositWindow(int n);

}  // namespace ksztau
