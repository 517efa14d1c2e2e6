#pragma once

#include <memory>

#include "core/device/device.h"
#include "core/sim/simulator.h"
#include "core/sim/tensor/layout.h"

namespace ksztau {

// The simulator for GPUs, with all its fields on `device`. On the host it is the plain reference
// for CpuSimulator. `slab_cells` changes only the rounding and the scratch space.
std::unique_ptr<Simulator> NewTensorSimulator(const BoxSpec& box, const Device& device,
                                              int64_t slab_cells = kSlabCells);

}  // namespace ksztau
