#pragma once

// The loops of the tensor simulator, each as the work of one element or of one tile. They index
// memory and call physics.h, on the host or on a GPU alike. The first index of each varies fastest
// in memory.

#include <variant>

#include "core/sim/tensor/cell_kernels.h"
#include "core/sim/tensor/deposit_kernel.h"
#include "core/sim/tensor/mode_kernels.h"

namespace ksztau::kernel {

using Any = std::variant<DrawPotential, SolvePoisson, ApplyBias, Transpose, PairFields, Source,
                         Deposit<Mass>, Deposit<Momentum>, Contrast, Ionize, SumPlanes>;

}  // namespace ksztau::kernel
