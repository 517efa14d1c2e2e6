#pragma once

#include "core/nn/layers.h"

namespace ksztau {

// Attention within square windows of tokens, which odd blocks shift by half their size.
class WindowAttention : public Layer {
 public:
  WindowAttention(int64_t side, int64_t width, int64_t heads, int64_t window, bool shifted);

  // [batch, side, side, width] → the same.
  at::Tensor Forward(const at::Tensor& input) const override;
  // fp32 tokens plus that.
  at::Tensor AddTo(const at::Tensor& tokens, const at::Tensor& input) const;
  void Prepare(at::ScalarType precision) override;

 private:
  // All but the last projection.
  at::Tensor Mix(const at::Tensor& input) const;
  // The tensors' layouts are those of cpu::Attention.
  at::Tensor Bias() const;
  at::Tensor MixOnGpu(const at::Tensor& qkv, const at::Tensor& bias) const;

  int64_t window_;
  int64_t padded_side_;
  std::shared_ptr<Dense> qkv_;
  std::shared_ptr<Dense> proj_;
  at::Tensor bias_table_;
  at::Tensor bias_index_;
  at::Tensor frozen_bias_;
  at::Tensor tokens_;
  at::Tensor regions_;
};

}  // namespace ksztau
