#pragma once

#include "core/device/device.h"
#include "core/sim/tensor/kernels.h"

namespace ksztau::kernel {

// How many values each of a kernel's indices takes. Each is at least 1, and the last two at most
// 65,535.
struct Extent {
  int inner;
  int middle;
  int outer;
};

// Calls `kernel` for every element or tile, in any order. Its pointers must be to the device's
// memory. On a GPU this only queues it on the default stream, in order with LibTorch's work.
void Launch(const Device& device, Extent extent, const Any& kernel);

// The half of Launch that needs nvcc.
void LaunchOnGpu(int gpu_index, Extent extent, const Any& kernel);

}  // namespace ksztau::kernel
