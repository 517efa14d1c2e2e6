#pragma once

#include "core/device/device.h"

namespace ksztau {

// Without nvcc, no function of a .cu file is defined. Call them under `if constexpr`.
inline constexpr bool kBuiltWithNvcc = KSZTAU_NVCC;

Device DescribeGpu(int index);

// Throws std::runtime_error unless `status`, a cudaError_t, is success.
void RequireCudaSuccess(int status);

}  // namespace ksztau
