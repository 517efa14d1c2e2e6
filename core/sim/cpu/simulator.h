#pragma once

#include "core/sim/cpu/workspace.h"
#include "core/sim/light_cone.h"
#include "core/sim/radial_table.h"
#include "core/sim/sightlines.h"
#include "core/sim/simulated_map.h"

namespace ksztau {

// Makes kSZ maps on the CPU, one at a time. On one machine a map is a function of its specs alone,
// to the bit, whatever the number of threads.
class CpuSimulator {
 public:
  // `box` must have passed Validate.
  CpuSimulator(const BoxSpec& box, int threads);

  SimulatedMap Simulate(const MapSpec& spec);

 private:
  BoxSpec box_;
  LightCone cone_;
  Sightlines sightlines_;
  RadialTable amplitude_;
  Workspace workspace_;
};

}  // namespace ksztau
