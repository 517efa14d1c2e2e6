#include <ATen/detail/CUDAHooksInterface.h>

#include "core/device/device.h"
#include "core/device/nvcc.h"

namespace ksztau {

GpuSurvey SurveyGpus() {
  const at::CUDAHooksInterface& cuda = at::detail::getCUDAHooks();
  if (!cuda.hasCUDART()) {
    return {.gpus = {}, .why_none = "this ksztau was built for the CPU; see docs/gpu.md"};
  }
  if constexpr (kBuiltWithNvcc) {
    GpuSurvey survey{.gpus = {}, .why_none = "CUDA finds no GPU, or no driver that is new enough"};
    for (int i = 0; i < cuda.deviceCount(); ++i) survey.gpus.push_back(DescribeGpu(i));
    return survey;
  }
  return {.gpus = {}, .why_none = "this ksztau was built without nvcc; see docs/gpu.md"};
}

}  // namespace ksztau
