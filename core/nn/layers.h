#pragma once

// The transformer's elementary layers. Tokens between blocks are always fp32; matrix products take
// the precision that Prepare sets. Where no gradient is wanted, the host takes fused kernels.

#include <torch/nn/module.h>

#include "core/nn/cpu/numbers.h"

namespace ksztau {

inline constexpr double kInitialStd = 0.02;

class Layer : public torch::nn::Module {
 public:
  virtual at::Tensor Forward(const at::Tensor& input) const = 0;
  // Of this layer alone. Frozen weights may be copied, so call it again once they change or move.
  virtual void Prepare(at::ScalarType /*precision*/) {}

 protected:
  template <typename Part, typename... Arguments>
  std::shared_ptr<Part> Add(const std::string& name, const Arguments&... arguments) {
    return register_module(name, std::make_shared<Part>(arguments...));
  }
};

// A linear layer, whose input and output are in the prepared precision.
class Dense : public Layer {
 public:
  enum class Form : uint8_t { kPlain, kNoBias, kThenGelu };

  Dense(int64_t inputs, int64_t outputs, Form form = Form::kPlain);

  at::Tensor Forward(const at::Tensor& input) const override;
  // fp32 tokens plus the output, in fp32.
  at::Tensor AddTo(const at::Tensor& tokens, const at::Tensor& input) const;
  void Prepare(at::ScalarType precision) override;

 private:
  bool CanFuse(const at::Tensor& input) const;
  // `tokens` may be undefined.
  at::Tensor Fused(const at::Tensor& input, const at::Tensor& tokens) const;

  Form form_;
  at::Tensor weight_;
  at::Tensor bias_;
  at::Tensor packed_;  // Frozen weights, as the device's matrix product wants them.
};

// LayerNorm of fp32 tokens.
class Norm : public Layer {
 public:
  enum class Output : uint8_t { kFp32, kForDense };

  Norm(int64_t width, Output output);

  at::Tensor Forward(const at::Tensor& input) const override;
  void Prepare(at::ScalarType precision) override;

 private:
  Output output_;
  at::ScalarType precision_ = at::kFloat;
  at::Tensor weight_;
  at::Tensor bias_;
};

// Of a contiguous tensor on the host.
inline cpu::Numbers NumbersOf(const at::Tensor& tensor) {
  return {.data = tensor.data_ptr(), .is_bf16 = tensor.scalar_type() == at::kBFloat16};
}

}  // namespace ksztau
