#include "core/sim/cpu/simulator.h"

#include "core/sim/cpu/initial_conditions.h"
#include "core/sim/cpu/lpt.h"
#include "core/sim/cpu/particles.h"
#include "core/sim/cpu/projection.h"
#include "core/sim/cpu/zreion.h"
#include "core/sim/filters.h"

namespace ksztau {

CpuSimulator::CpuSimulator(const BoxSpec& box, int threads)
    : box_(box),
      cone_(MakeLightCone(box)),
      sightlines_(MakeSightlines(box, cone_)),
      amplitude_(DensityAmplitude(box.grid, box.Power())),
      workspace_(box.grid, threads) {}

// Section 2 of the paper.
SimulatedMap CpuSimulator::Simulate(const MapSpec& spec) {
  const double zbar = spec.reionization.zbar;

  // Eq. 1: the matter at z̄, and its momentum on the light cone.
  Potentials potentials =
      SolveSecondOrderLpt(workspace_, GaussianField(workspace_, amplitude_, spec.seed));
  Deposits deposits = MoveAndDeposit(workspace_, std::move(potentials),
                                     box_.cosmology.Displacement(zbar), cone_, box_.geometry);

  // Eqs. 2 to 4: when each cell is ionized. Only the electrons' momentum remains.
  const Cube delta_z = RedshiftContrast(workspace_, deposits.density, spec.reionization);
  IonizationSummary ionization = Ionize(workspace_, delta_z, zbar, cone_, deposits);
  const OpticalDepth depth(box_.cosmology, ionization.history);

  // Eqs. 5 and 6: the sum along each sightline.
  std::vector<float> weights;
  weights.reserve(cone_.Size());
  for (const ConePlane& plane : cone_.planes) {
    weights.push_back(static_cast<float>(KszWeight(box_, plane, depth) / kCountsPerKmS));
  }
  return {.spec = spec,
          .ksz = Project(workspace_, sightlines_, deposits.momentum, weights),
          .tau = OpticalDepth(box_.cosmology, ionization.history, box_.tau_convention).Total(),
          .density_std = ionization.density_std,
          .zre_std = ionization.zre_std,
          .history = std::move(ionization.history)};
}

}  // namespace ksztau
