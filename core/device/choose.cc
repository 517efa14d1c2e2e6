#include <regex>

#include "core/base/error.h"
#include "core/device/device.h"

namespace ksztau {

bool Device::HasBf16() const {
  return IsGpu() ? gpu_has_bf16 : __builtin_cpu_supports("avx512bf16") != 0;
}

Device ChooseDevice(std::string_view request, const std::function<GpuSurvey()>& survey) {
  if (request == "cpu") return {};
  std::match_results<std::string_view::const_iterator> parts;
  Require(std::regex_match(request.begin(), request.end(), parts,
                           std::regex("auto|cuda(?::([0-9]{1,4}))?")),
          "the device must be auto, cpu, cuda or cuda:N, not {:?}", request);
  const auto [gpus, why_none] = survey();
  if (request == "auto" && gpus.empty()) return {};
  Require(!gpus.empty(), "cannot use {}: {}", request, why_none);
  const size_t index = parts[1].matched ? std::stoi(parts[1]) : 0;
  Require(index < gpus.size(), "cannot use {}: the last GPU is cuda:{}", request, gpus.size() - 1);
  return gpus[index];
}

}  // namespace ksztau
