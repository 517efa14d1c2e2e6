#pragma once

#include <torch/nn.h>

#include <cstdint>
#include <vector>

namespace ksztau {

struct SwinShape {
  int64_t side = 0;  // Of the square input, in pixels.
  int64_t channels = 1;
  int64_t patch = 0;
  int64_t width = 0;  // Of the first stage; each later one doubles it.
  int64_t window = 0;
  std::vector<int> depths;
  std::vector<int> heads;

  int64_t Features() const { return width << (depths.size() - 1); }
};

// Attention within square windows of tokens, which odd blocks shift by half their size.
class WindowAttentionImpl : public torch::nn::Module {
 public:
  WindowAttentionImpl(int64_t side, int64_t width, int64_t heads, int64_t window, bool shifted);

  // [batch, side, side, width] → the same.
  torch::Tensor forward(const torch::Tensor& tokens);

 private:
  int64_t heads_;
  int64_t window_;
  int64_t shift_;
  int64_t padded_side_;
  torch::nn::Linear qkv_;
  torch::nn::Linear proj_;
  torch::Tensor bias_table_;
  torch::Tensor bias_index_;
  torch::Tensor mask_;
};
TORCH_MODULE(WindowAttention);

// The Swin transformer (Liu et al. 2021), for inputs of one size.
class SwinImpl : public torch::nn::Module {
 public:
  explicit SwinImpl(const SwinShape& shape);

  // [batch, channels, side, side] → [batch, shape.Features()], the mean of the last tokens.
  torch::Tensor forward(const torch::Tensor& images);

 private:
  int64_t patch_;
  torch::nn::Linear embed_;
  torch::nn::Sequential layers_;
};
TORCH_MODULE(Swin);

}  // namespace ksztau
