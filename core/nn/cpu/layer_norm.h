#pragma once

#include "core/nn/cpu/numbers.h"

namespace ksztau::cpu {

inline constexpr float kNormEpsilon = 1e-5F;

// It changes the precision on the way, which in LibTorch takes a second pass.
void LayerNorm(const float* tokens, int64_t rows, int64_t width, const float* weight,
               const float* bias, Numbers result);

}  // namespace ksztau::cpu
