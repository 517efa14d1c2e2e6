#pragma once

// What a kernel may ask of the threads that run it.

#include <atomic>
#include <cstdint>

#include "core/base/host_device.h"

namespace ksztau::kernel {

// A kernel with a type `Scratch` is the work of one tile. On a GPU a block of threads does it, with
// the scratch in shared memory; on the host, one thread. The scratch starts with any contents.
template <typename Kernel>
concept Tiled = requires { typename Kernel::Scratch; };

inline constexpr int kTeamThreads = 256;

// Shares body(0) to body(Count - 1) among a tile's threads, and waits for them all.
template <int Count, typename Body>
KSZTAU_HOST_DEVICE void Together(const Body& body) {
#ifdef __CUDA_ARCH__
#pragma unroll 4
  for (int first = 0; first < Count; first += kTeamThreads) {
    const int i = first + static_cast<int>(threadIdx.x);
    if (Count % kTeamThreads == 0 || i < Count) body(i);
  }
  __syncthreads();
#else
  for (int i = 0; i < Count; ++i) body(i);
#endif
}

template <typename Integer>
KSZTAU_HOST_DEVICE void AtomicAdd(Integer* sum, Integer value) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Integer) == sizeof(int)) {
    atomicAdd(sum, value);
  } else {
    atomicAdd(reinterpret_cast<unsigned long long*>(sum), static_cast<unsigned long long>(value));
  }
#else
  std::atomic_ref(*sum).fetch_add(value, std::memory_order_relaxed);
#endif
}

KSZTAU_HOST_DEVICE void AddInScratch(int32_t& sum, int32_t value) {
#ifdef __CUDA_ARCH__
  atomicAdd(&sum, value);
#else
  sum += value;
#endif
}

}  // namespace ksztau::kernel
