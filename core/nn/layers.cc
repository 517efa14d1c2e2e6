#include "core/nn/layers.h"

#include <ATen/core/dispatch/Dispatcher.h>

#include "core/nn/cpu/rows.h"

namespace ksztau {
namespace {

bool WantsGradient(const auto&... tensors) {
  return at::GradMode::is_enabled() && (tensors.requires_grad() || ...);
}

// LibTorch has oneDNN's packed and fused products as operators, but not in its headers.
c10::OperatorHandle FindOperator(const char* name) {
  return c10::Dispatcher::singleton().findSchemaOrThrow(name, "");
}

at::Tensor Call(const c10::OperatorHandle& op, torch::jit::Stack arguments) {
  op.callBoxed(arguments);
  return arguments.front().toTensor();
}

}  // namespace

Dense::Dense(int64_t inputs, int64_t outputs, Form form)
    : form_(form),
      weight_(register_parameter("weight", at::empty({outputs, inputs}).normal_(0, kInitialStd))) {
  if (form != Form::kNoBias) bias_ = register_parameter("bias", at::zeros({outputs}));
}

void Dense::Prepare(at::ScalarType precision) {
  static const c10::OperatorHandle kPack = FindOperator("mkldnn::_reorder_linear_weight");
  packed_.reset();
  if (weight_.requires_grad()) return;
  packed_ = weight_.to(precision);
  if (packed_.is_cpu()) packed_ = Call(kPack, {packed_, c10::IValue()});
}

at::Tensor Dense::Forward(const at::Tensor& input) const {
  static const c10::OperatorHandle kFused = FindOperator("mkldnn::_linear_pointwise");
  const bool gelu = form_ == Form::kThenGelu;
  if (packed_.defined() && input.is_cpu() && !WantsGradient(input)) {
    return Call(kFused, {input, packed_, bias_.defined() ? c10::IValue(bias_) : c10::IValue(),
                         gelu ? "gelu" : "none", c10::List<std::optional<at::Scalar>>(), "none"});
  }
  const at::ScalarType precision = input.scalar_type();
  const at::Tensor output =
      at::linear(input, packed_.defined() && !input.is_cpu() ? packed_ : weight_.to(precision),
                 bias_.defined() ? bias_.to(precision) : bias_);
  return gelu ? at::gelu(output) : output;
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

at::Tensor AddToTokens(const at::Tensor& tokens, const at::Tensor& change) {
  if (!tokens.is_cpu() || WantsGradient(tokens, change)) return tokens + change;
  at::Tensor sum = at::empty(tokens.sizes());
  cpu::Add(tokens.contiguous().const_data_ptr<float>(), NumbersOf(change.contiguous()), sum.numel(),
           sum.data_ptr<float>());
  return sum;
}

}  // namespace ksztau
