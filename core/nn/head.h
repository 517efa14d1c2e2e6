#pragma once

#include <torch/nn.h>

#include <vector>

#include "core/laplace/jacobian.h"

namespace ksztau {

// A ReLU network from features to one number, with an optional linear path beside it.
class HeadImpl : public torch::nn::Module {
 public:
  HeadImpl(int64_t features, const std::vector<int>& hidden, bool linear_path, double dropout);

  // [maps, features] → [maps], without dropout.
  torch::Tensor forward(const torch::Tensor& features) const;

  // With dropout, finds the gradients of scale · Σ (output − target)²: those of its own weights,
  // and of any that the features depend on. Returns the errors. The head is so small that
  // autograd's bookkeeping would take longer than its arithmetic.
  torch::Tensor Learn(const torch::Tensor& features, const torch::Tensor& targets, double scale);

  // Without dropout, and with one block for each of parameters(), in that order. On the host.
  Jacobian JacobianAt(const torch::Tensor& features) const;

  // The blocks from this one on are the last layer's and the linear path's.
  int64_t FirstOutputBlock() const { return 2 * (std::ssize(layers_) - 1); }

 private:
  // What goes into each layer, in the features' type and on their device.
  std::vector<torch::Tensor> Inputs(const torch::Tensor& features, double dropout) const;
  torch::Tensor Outputs(const std::vector<torch::Tensor>& inputs) const;
  // The chain rule, from the gradients [maps, 1] at the output. The blocks are as JacobianAt's.
  Jacobian Backwards(const std::vector<torch::Tensor>& inputs, torch::Tensor gradients,
                     double dropout) const;

  double dropout_;
  std::vector<torch::nn::Linear> layers_;
  torch::nn::Linear linear_path_{nullptr};
};
TORCH_MODULE(Head);

}  // namespace ksztau
