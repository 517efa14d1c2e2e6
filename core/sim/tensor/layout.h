#pragma once

// How much memory the tensor simulator takes. Needs no LibTorch.

#include <cstdint>

#include "core/device/device.h"
#include "core/sim/spec.h"

namespace ksztau {

// Enough that a GPU outlasts each launch, and few beside a full cube's.
inline constexpr int64_t kSlabCells = int64_t{1} << 24;

// Of its tensors.
int64_t TensorSimulatorPeakBytes(const BoxSpec& box, int maps_per_pass);

inline int64_t GpuSimulatorBytes(const BoxSpec& box, int maps_per_pass) {
  return TensorSimulatorPeakBytes(box, maps_per_pass) + kCudaDeviceBytes;
}

}  // namespace ksztau
