#pragma once

#include <c10/core/Device.h>

#include "core/device/device.h"

namespace ksztau {

inline c10::Device ToTorch(const Device& device) {
  return device.IsGpu() ? c10::Device(c10::kCUDA, static_cast<c10::DeviceIndex>(device.gpu_index))
                        : c10::Device(c10::kCPU);
}

}  // namespace ksztau
