#pragma once

#include <cstdint>

#include "core/base/host_device.h"

namespace ksztau {

struct Bits128 {
  uint32_t a, b, c, d;
};

// Philox4x32-10 (Salmon et al. 2011): random bits as a pure function of a counter and a key.
KSZTAU_HOST_DEVICE Bits128 Philox(Bits128 counter, uint64_t key) {
  auto key_low = static_cast<uint32_t>(key);
  auto key_high = static_cast<uint32_t>(key >> 32);
#pragma GCC unroll 10
  for (int round = 0; round < 10; ++round) {
    const uint64_t first = uint64_t{0xD2511F53} * counter.a;
    const uint64_t second = uint64_t{0xCD9E8D57} * counter.c;
    counter = {.a = static_cast<uint32_t>(second >> 32) ^ counter.b ^ key_low,
               .b = static_cast<uint32_t>(second),
               .c = static_cast<uint32_t>(first >> 32) ^ counter.d ^ key_high,
               .d = static_cast<uint32_t>(first)};
    key_low += 0x9E3779B9;
    key_high += 0xBB67AE85;
  }
  return counter;
}

// The last word of the counter, which keeps the uses of one seed independent of each other.
enum class RandomStream : uint8_t {
  kModes,
  kHypercube,
  kSplit,
  kBatches,
  kTrials,
  kNoise,
  kAmplitudes
};

}  // namespace ksztau
