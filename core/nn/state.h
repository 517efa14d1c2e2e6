#pragma once

#include <torch/nn/module.h>

#include "core/io/tensors.h"

namespace ksztau {

// For a tensor that follows from a module's shape. It moves between devices with the module, but is
// not stored. Make it when the module is made: one first made under InferenceMode could not be used
// in training.
inline at::Tensor RegisterDerived(torch::nn::Module& module, const std::string& name,
                                  const at::Tensor& tensor) {
  return module.register_buffer("derived_" + name, tensor);
}

// What a file must hold to restore the module.
inline Tensors StateOf(const torch::nn::Module& module) {
  Tensors state;
  for (const auto& item : module.named_parameters()) state[item.key()] = item.value();
  for (const auto& item : module.named_buffers()) {
    if (!item.key().contains("derived_")) state[item.key()] = item.value();
  }
  return state;
}

}  // namespace ksztau
