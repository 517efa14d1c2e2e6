#include "core/sim/cpu/simulator.h"

#include "core/sim/cpu/projection.h"
#include "core/sim/cpu/zreion.h"

namespace ksztau {

void CpuSimulator::MoveMatter(uint64_t seed, std::span<const Motion> snapshots) {
  deposits_ = {};  // The potentials need this memory.
  deposits_ = MoveAndDeposit(
      workspace_, SolveSecondOrderLpt(workspace_, GaussianField(workspace_, amplitude(), seed)),
      snapshots, cone_motions());
}

CellTally CpuSimulator::Reionize(int snapshot, float zbar, const RadialTable& bias) {
  Cube& density = deposits_.densities[snapshot];
  return Ionize(workspace_, RedshiftContrast(workspace_, density, bias), zbar, cone(),
                deposits_.momentum, density);
}

std::vector<float> CpuSimulator::Project(int snapshot, std::span<const float> weights) {
  return ksztau::Project(workspace_, sightlines(), deposits_.densities[snapshot], weights);
}

}  // namespace ksztau
