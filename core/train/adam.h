#pragma once

#include <ATen/ATen.h>

#include <vector>

#include "core/io/tensors.h"

namespace ksztau {

// Adam with PyTorch's defaults, over LibTorch's fused kernel. Unlike torch::optim's, it makes one
// pass over each tensor, and its state can be stored.
class Adam {
 public:
  enum class Decay : uint8_t {
    kDecoupled,  // AdamW: each step multiplies the weights by 1 − lr · decay.
    kPenalty,    // Adds decay · weights to the gradient.
  };

  explicit Adam(Decay kind) : kind_(kind) {}

  void Add(const std::string& name, const at::Tensor& weights, double decay);

  // Uses up the gradients, which every tensor must have.
  void Step(double learning_rate);

  Tensors State() const;

 private:
  struct Group {
    std::vector<std::string> names;
    std::vector<at::Tensor> weights;
    std::vector<at::Tensor> means;
    std::vector<at::Tensor> squares;
  };

  Decay kind_;
  std::map<double, Group> by_decay_;
  at::Tensor steps_;
};

}  // namespace ksztau
