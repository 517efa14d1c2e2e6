#include "core/sim/tensor/launch.h"

#include "core/device/nvcc.h"

namespace ksztau::kernel {

void Launch(const Device& device, Extent extent, const Any& kernel) {
  if constexpr (kBuiltWithNvcc) {
    if (device.IsGpu()) return LaunchOnGpu(device.gpu_index, extent, kernel);
  }
  std::visit(
      [extent]<typename Kernel>(const Kernel& work) {
#pragma omp parallel for collapse(2)
        for (int k = 0; k < extent.outer; ++k) {
          for (int j = 0; j < extent.middle; ++j) {
            for (int i = 0; i < extent.inner; ++i) {
              if constexpr (Tiled<Kernel>) {
                typename Kernel::Scratch scratch;
                work(scratch, i, j, k);
              } else {
                work(i, j, k);
              }
            }
          }
        }
      },
      kernel);
}

}  // namespace ksztau::kernel
