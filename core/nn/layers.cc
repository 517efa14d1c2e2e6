#include "core/nn/layers.h"

#include <ATen/native/CPUBlas.h>

#include "core/base/numeric.h"
#include "core/nn/cpu/dense.h"
#include "core/nn/cpu/layer_norm.h"

namespace ksztau {
namespace {

bool WantsGradient(const auto&... tensors) {
  return at::GradMode::is_enabled() && (tensors.requires_grad() || ...);
}

// [outputs, inputs] → [panels, inputs / pair, panel, pair], as oneDNN's microkernel reads it. The
// bf16 instruction takes inputs in pairs.
at::Tensor Pack(const at::Tensor& weight) {
  constexpr int64_t kVector = 16;
  const int64_t pair = weight.scalar_type() == at::kBFloat16 ? 2 : 1;
  // AMX takes whole tiles of 32 inputs. Other layers go unpacked.
  if (pair > 1 && weight.size(1) % 32 != 0) return {};
  const int64_t outputs = RoundUp(weight.size(0), kVector);
  int64_t panel = cpu::kMaxPanel;
  while (outputs % panel != 0) panel -= kVector;
  return at::constant_pad_nd(weight, {0, 0, 0, outputs - weight.size(0)})
      .view({outputs / panel, panel, -1, pair})
      .transpose(1, 2)
      .contiguous();
}

template <typename Number>
cpu::TileProduct ProductOf(const at::Tensor& input, const at::Tensor& packed) {
  return [left = input.const_data_ptr<Number>(), right = packed.const_data_ptr<Number>(),
          inputs = input.size(-1), width = packed.size(2), paired = packed.size(3) > 1](
             int64_t first_row, int64_t rows, int64_t panel, float* tile) {
    at::native::cpublas::brgemm(rows, width, inputs, inputs, width, width, /*add_C=*/false,
                                left + first_row * inputs, right + panel * width * inputs, tile,
                                paired);
  };
}

}  // namespace

Dense::Dense(int64_t inputs, int64_t outputs, Form form)
    : form_(form),
      weight_(register_parameter("weight", at::empty({outputs, inputs}).normal_(0, kInitialStd))) {
  if (form != Form::kNoBias) bias_ = register_parameter("bias", at::zeros({outputs}));
}

void Dense::Prepare(at::ScalarType precision) {
  packed_.reset();
  if (weight_.requires_grad()) return;
  packed_ = weight_.to(precision);
  if (packed_.is_cpu()) packed_ = Pack(packed_);
}

bool Dense::CanFuse(const at::Tensor& input) const {
  return packed_.defined() && input.is_cpu() && !WantsGradient(input);
}

at::Tensor Dense::Fused(const at::Tensor& input, const at::Tensor& tokens) const {
  const at::Tensor left = input.contiguous();
  const at::Tensor residual = tokens.defined() ? tokens.contiguous() : tokens;
  const auto numbers = [](const at::Tensor& tensor) {
    return tensor.defined() ? tensor.const_data_ptr<float>() : nullptr;
  };
  std::vector<int64_t> shape = left.sizes().vec();
  shape.back() = weight_.size(0);
  at::Tensor output = at::empty(shape, tokens.defined() ? at::kFloat : left.scalar_type());
  cpu::Dense({.rows = left.numel() / left.size(-1),
              .outputs = weight_.size(0),
              .panel = packed_.size(2),
              .bias = numbers(bias_),
              .gelu = form_ == Form::kThenGelu,
              .residual = numbers(residual),
              .result = NumbersOf(output)},
             left.scalar_type() == at::kFloat ? ProductOf<float>(left, packed_)
                                              : ProductOf<at::BFloat16>(left, packed_),
             // With AMX, the next product may find the tile registers set up by someone else.
             [] { at::native::cpublas::brgemm_release(); });
  return output;
}

at::Tensor Dense::AddTo(const at::Tensor& tokens, const at::Tensor& input) const {
  return CanFuse(input) && !WantsGradient(tokens) ? Fused(input, tokens) : tokens + Forward(input);
}

at::Tensor Dense::Forward(const at::Tensor& input) const {
  if (CanFuse(input)) return Fused(input, {});
  const at::ScalarType precision = input.scalar_type();
  const at::Tensor output =
      at::linear(input, packed_.defined() && !input.is_cpu() ? packed_ : weight_.to(precision),
                 bias_.defined() ? bias_.to(precision) : bias_);
  return form_ == Form::kThenGelu ? at::gelu(output) : output;
}

Norm::Norm(int64_t width, Output output)
    : output_(output),
      weight_(register_parameter("weight", at::ones({width}))),
      bias_(register_parameter("bias", at::zeros({width}))) {}

void Norm::Prepare(at::ScalarType precision) {
  if (output_ == Output::kForDense) precision_ = precision;
}

at::Tensor Norm::Forward(const at::Tensor& input) const {
  const int64_t width = weight_.size(0);
  if (!input.is_cpu() || WantsGradient(input, weight_)) {
    return at::layer_norm(input, {width}, weight_, bias_, cpu::kNormEpsilon).to(precision_);
  }
  at::Tensor output = at::empty(input.sizes(), precision_);
  cpu::LayerNorm(input.contiguous().const_data_ptr<float>(), input.numel() / width, width,
                 weight_.const_data_ptr<float>(), bias_.const_data_ptr<float>(), NumbersOf(output));
  return output;
}

}  // namespace ksztau
