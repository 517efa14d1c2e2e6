#pragma once

#include <bit>
#include <cstdint>

namespace ksztau::cpu {

// Someone else's array of either fp32 or bf16. The kernels work in fp32 on both.
struct Numbers {
  void* data;
  bool is_bf16;

  // Calls use(i, value) for `count` numbers from `first` on.
  [[gnu::always_inline]] void Read(int64_t first, int64_t count, const auto& use) const {
    if (is_bf16) {
      const uint16_t* from = static_cast<uint16_t*>(data) + first;
#pragma omp simd
      for (int64_t i = 0; i < count; ++i) use(i, std::bit_cast<float>(uint32_t{from[i]} << 16));
    } else {
      const float* from = static_cast<float*>(data) + first;
#pragma omp simd
      for (int64_t i = 0; i < count; ++i) use(i, from[i]);
    }
  }

  // Sets `count` numbers from `first` on to value(i), rounded to the nearest.
  [[gnu::always_inline]] void Write(int64_t first, int64_t count, const auto& value) const {
    if (is_bf16) {
      uint16_t* to = static_cast<uint16_t*>(data) + first;
#pragma omp simd
      for (int64_t i = 0; i < count; ++i) {
        const auto bits = std::bit_cast<uint32_t>(value(i));
        to[i] = static_cast<uint16_t>((bits + 0x7FFF + ((bits >> 16) & 1)) >> 16);
      }
    } else {
      float* to = static_cast<float*>(data) + first;
#pragma omp simd
      for (int64_t i = 0; i < count; ++i) to[i] = value(i);
    }
  }
};

}  // namespace ksztau::cpu
