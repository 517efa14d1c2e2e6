#pragma once

#include <vector>

#include "core/device/device.h"

namespace ksztau::node {

// Compares the device with the host on maps up to `largest` cells across, and on a model. Prints
// each result, and returns whether all agree.
bool Check(const Device& device, int largest);

// Prints the time of one map at each size that the device holds.
void Benchmark(const Device& device, const std::vector<int>& sizes);

}  // namespace ksztau::node
