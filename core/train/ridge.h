#pragma once

#include <cstdint>
#include <span>

#include "core/nn/head.h"

namespace ksztau {

// For each map, what the head would give had it not learnt from that map's box. On the host.
struct LeftOut {
  at::Tensor outputs;
  at::Tensor variances;  // From the weights, without the noise.
};

// Lets the head's hidden layers see only so many of the first features. Random weights on all of
// them would drown the few that τ depends on in a curved way.
void NarrowHiddenLayers(Head& head, int64_t features);

// The output is linear in the head's last layer and linear path, so their posterior is known
// exactly. Sets them to its mean, under the prior and noise of the greatest evidence. The hidden
// layers must not have learnt from these maps.
LeftOut SolveRidge(Head& head, const at::Tensor& features, const at::Tensor& targets,
                   std::span<const uint64_t> boxes);

}  // namespace ksztau
