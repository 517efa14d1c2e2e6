#include <cuda_runtime.h>

#include "core/device/nvcc.h"
#include "core/sim/tensor/launch.h"

namespace ksztau::kernel {
namespace {

constexpr int kBlockThreads = 128;

template <typename Element>
__global__ __launch_bounds__(kBlockThreads) void ForEachElement(Element element, int inner) {
  const int i = static_cast<int>(blockIdx.x * kBlockThreads + threadIdx.x);
  if (i < inner) element(i, static_cast<int>(blockIdx.y), static_cast<int>(blockIdx.z));
}

}  // namespace

void LaunchOnGpu(int gpu_index, Extent extent, const Any& kernel) {
  RequireCudaSuccess(cudaSetDevice(gpu_index));
  const dim3 blocks(CeilDiv(extent.inner, kBlockThreads), extent.middle, extent.outer);
  std::visit(
      [&](const auto& element) {
        ForEachElement<<<blocks, kBlockThreads>>>(element, extent.inner);
      },
      kernel);
  RequireCudaSuccess(cudaGetLastError());
}

}  // namespace ksztau::kernel
