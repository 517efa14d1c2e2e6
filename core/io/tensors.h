#pragma once

// Between LibTorch's tensors and safetensors files.

#include <ATen/ATen.h>

#include <map>
#include <string>

#include "core/io/safetensors.h"

namespace ksztau {

// Each is fp32, fp64 or int64, on any device.
using Tensors = std::map<std::string, at::Tensor>;

void WriteTensors(const std::filesystem::path& path, FileFormat format, const Tensors& tensors,
                  Metadata metadata);

// Points into the file, and must not be written to.
at::Tensor TensorIn(const SafetensorsFile& file, std::string_view name);

at::Tensor CopyOf(const SafetensorsFile& file, std::string_view name);

// Fills each tensor from the array of its name, which must have its type and shape. If one
// does not, it throws before any is changed.
void ReadTensors(const SafetensorsFile& file, const Tensors& tensors);

}  // namespace ksztau
