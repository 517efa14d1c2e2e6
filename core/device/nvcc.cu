#include "core/device/nvcc.h"

#include <cuda_runtime_api.h>

#include <stdexcept>

namespace ksztau {

Device DescribeGpu(int index) {
  cudaDeviceProp properties{};
  RequireCudaSuccess(cudaGetDeviceProperties(&properties, index));
  int mode = 0;
  RequireCudaSuccess(cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, index));
  return {.gpu_index = index,
          .name = properties.name,
          .memory_bytes = static_cast<int64_t>(properties.totalGlobalMem),
          .is_exclusive = mode != cudaComputeModeDefault,
          .gpu_has_bf16 = properties.major >= 8};
}

void RequireCudaSuccess(int status) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string("CUDA failed: ") +
                           cudaGetErrorString(static_cast<cudaError_t>(status)));
}

}  // namespace ksztau
