#pragma once

#include <ATen/ATen.h>

#include <vector>

namespace ksztau {

// The derivative of a scalar output by one weight tensor of a linear layer. For each map it is the
// outer product of the two rows, so it is never formed. A bias has the single input 1. All fp64.
struct JacobianBlock {
  at::Tensor inputs;     // [maps, inputs of the layer]
  at::Tensor gradients;  // [maps, outputs of the layer]
};

using Jacobian = std::vector<JacobianBlock>;

}  // namespace ksztau
