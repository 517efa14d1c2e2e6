#include <cuda_runtime.h>

#include <algorithm>

#include "core/device/nvcc.h"
#include "core/sim/tensor/launch.h"

namespace ksztau::kernel {
namespace {

constexpr int kRowThreads = 128;
// With fewer, starting the blocks would take longer than their work.
constexpr int kElementsPerThread = 4;

template <typename Kernel>
__global__ __launch_bounds__(kRowThreads) void ForEachElement(Kernel kernel, int inner) {
  for (unsigned i = blockIdx.x * kRowThreads + threadIdx.x; i < inner;
       i += gridDim.x * kRowThreads) {
    kernel(static_cast<int>(i), static_cast<int>(blockIdx.y), static_cast<int>(blockIdx.z));
  }
}

template <Tiled Kernel>
__global__ __launch_bounds__(kTeamThreads) void ForEachTile(Kernel kernel) {
  __shared__ typename Kernel::Scratch scratch;
  kernel(scratch, static_cast<int>(blockIdx.x), static_cast<int>(blockIdx.y),
         static_cast<int>(blockIdx.z));
}

template <typename Kernel>
void Start(const Kernel& kernel, Extent extent) {
  dim3 blocks(extent.inner, extent.middle, extent.outer);
  if constexpr (Tiled<Kernel>) {
    ForEachTile<<<blocks, kTeamThreads>>>(kernel);
  } else {
    blocks.x = std::max(1, extent.inner / (kRowThreads * kElementsPerThread));
    ForEachElement<<<blocks, kRowThreads>>>(kernel, extent.inner);
  }
}

}  // namespace

void LaunchOnGpu(int gpu_index, Extent extent, const Any& kernel) {
  RequireCudaSuccess(cudaSetDevice(gpu_index));
  std::visit([&](const auto& chosen) { Start(chosen, extent); }, kernel);
  RequireCudaSuccess(cudaGetLastError());
}

}  // namespace ksztau::kernel
