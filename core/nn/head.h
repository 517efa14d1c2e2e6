#pragma once

#include <torch/nn.h>

#include <vector>

#include "core/laplace/jacobian.h"

namespace ksztau {

// A ReLU network from features to one number, with an optional linear path beside it.
class HeadImpl : public torch::nn::Module {
 public:
  HeadImpl(int64_t features, const std::vector<int>& hidden, bool linear_path, double dropout);

  // [maps, features] → [maps]
  torch::Tensor forward(const torch::Tensor& features);

  // Without dropout, and with one block for each of parameters(), in that order. On the host.
  Jacobian JacobianAt(const torch::Tensor& features) const;

  // The blocks from this one on are the last layer's and the linear path's.
  int64_t FirstOutputBlock() const { return 2 * (std::ssize(layers_) - 1); }

 private:
  double dropout_;
  std::vector<torch::nn::Linear> layers_;
  torch::nn::Linear linear_path_{nullptr};
};
TORCH_MODULE(Head);

}  // namespace ksztau
