#pragma once

#include "core/io/shard.h"
#include "core/sky/experiment.h"

namespace ksztau {

// Smooths a map by the beam, and adds a Gaussian sky and noise. Each map, seed and draw has its
// own. `experiment` must have passed Validate. Calls are tensor work, and thread-safe.
MapSet::Observer NewTelescope(const Experiment& experiment, int side, double field_deg);

}  // namespace ksztau
