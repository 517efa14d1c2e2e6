#pragma once

// Passes over tokens that change their precision on the way, which in LibTorch takes a second pass.

#include "core/nn/cpu/numbers.h"

namespace ksztau::cpu {

inline constexpr float kNormEpsilon = 1e-5F;

void LayerNorm(const float* tokens, int64_t rows, int64_t width, const float* weight,
               const float* bias, Numbers result);

void Add(const float* tokens, Numbers change, int64_t count, float* result);

}  // namespace ksztau::cpu
