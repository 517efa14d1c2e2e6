#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace ksztau {

// What CUDA's context and libraries hold in each process: of a GPU, with room for the allocator's
// rounding, and of its host.
inline constexpr int64_t kCudaDeviceBytes = int64_t{1} << 30;
inline constexpr int64_t kCudaHostBytes = int64_t{3} << 29;

// Where tensors live and kernels run. The default is the host.
struct Device {
  int gpu_index = -1;  // Among the GPUs that CUDA shows to this process.
  std::string name = "cpu";
  int64_t memory_bytes = 0;   // Of a GPU.
  bool is_exclusive = false;  // Set to admit one process at a time.

  bool gpu_has_bf16 = false;

  // Without the hardware, products in bf16 are many times slower than in fp32.
  bool HasBf16() const;
  bool IsGpu() const { return gpu_index >= 0; }
  // What ChooseDevice takes to choose it again.
  std::string Request() const { return IsGpu() ? "cuda:" + std::to_string(gpu_index) : "cpu"; }
};

struct GpuSurvey {
  std::vector<Device> gpus;
  std::string why_none;
};

// The GPUs that this build can use. It takes none of their memory.
GpuSurvey SurveyGpus();

// `request` is auto, cpu, cuda or cuda:N. Throws InvalidInput if it is none of those, or names a
// GPU that is not there. For cpu it does not call `survey`.
Device ChooseDevice(std::string_view request, const std::function<GpuSurvey()>& survey);

}  // namespace ksztau
