#pragma once

#include <vector>

#include "core/cosmo/ionization_history.h"
#include "core/sim/spec.h"

namespace ksztau {

struct SimulatedMap {
  MapSpec spec;
  std::vector<float> ksz;  // ΔT/T, n_side × n_side, row by row.
  double tau = 0;
  double density_std = 0;  // Of δ_m at z̄.
  double zre_std = 0;
  IonizationHistory history;
};

}  // namespace ksztau
