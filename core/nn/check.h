#pragma once

// The transformer alone on a device, for programs that do not see LibTorch.

#include "core/device/device.h"
#include "core/nn/swin_shape.h"

namespace ksztau {

// The RMS of the difference from the host's fp32, over that of the values.
struct SwinDifference {
  double features = 0;
  double gradients = 0;
};

// With random weights, of which the last two blocks' learn.
SwinDifference CompareSwinWithHost(const SwinShape& shape, const Device& device, bool bf16);

// Of frozen weights, from images on the device to features on the host.
double SwinSecondsPerImage(const SwinShape& shape, const Device& device, bool bf16, int64_t batch);

}  // namespace ksztau
