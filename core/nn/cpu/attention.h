#pragma once

// Window attention in one pass: each head of each window is gathered, worked out in the first
// cache, and scattered, so tokens are never rolled, partitioned or transposed in memory.

#include "core/nn/cpu/numbers.h"

namespace ksztau::cpu {

// Added to the score of two tokens from different regions.
inline constexpr float kMasked = -100;

// `padded` below is `area` rounded up to kLanes.
struct Attention {
  int64_t batch;
  int64_t windows;
  int64_t area;
  int64_t heads;
  int64_t head_width;
  const int64_t* tokens;  // [windows, area]: where each is among an image's tokens.
  const float* regions;   // [windows, padded]
  const float* bias;      // [heads, key, padded query]
  Numbers qkv;            // [batch, tokens, 3, heads, head_width]
};

// `mixed` is [batch, tokens, heads, head_width].
void Attend(const Attention& attention, Numbers mixed);

// The gradients have the shapes of their values. That of the bias must start as zeros.
void AttendBackward(const Attention& attention, Numbers mixed_gradient, Numbers qkv_gradient,
                    float* bias_gradient);

}  // namespace ksztau::cpu
