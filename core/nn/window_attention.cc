#include "core/nn/window_attention.h"

#include <torch/csrc/autograd/custom_function.h>

#include <algorithm>
#include <cmath>

#include "core/nn/cpu/attention.h"
#include "core/nn/cpu/small_matrix.h"
#include "core/nn/squares.h"
#include "core/nn/state.h"

namespace ksztau {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::tensor_list;

at::Tensor PadToLanes(const at::Tensor& rows) {
  return at::constant_pad_nd(rows, {0, RoundUp(rows.size(1), cpu::kLanes) - rows.size(1)});
}

// [key, query]: each pair of tokens' row in the table of relative positions.
at::Tensor RelativePositions(int64_t window) {
  const at::Tensor token = at::arange(window * window);
  const auto offsets = [&](const at::Tensor& at) { return at - at.unsqueeze(1) + window - 1; };
  return offsets(token.floor_divide(window)) * (2 * window - 1) + offsets(token % window);
}

// [side, side] → [windows, area]
at::Tensor ByWindow(const at::Tensor& grid, int64_t window) {
  return Squares(grid.unsqueeze(0), window).reshape({-1, window * window}).contiguous();
}

struct MixOnHost : torch::autograd::Function<MixOnHost> {
  static cpu::Attention Describe(const tensor_list& inputs) {
    const at::Tensor& qkv = inputs[0];
    const at::Tensor& bias = inputs[1];
    return {.batch = qkv.size(0),
            .windows = inputs[2].size(0),
            .area = bias.size(1),
            .heads = bias.size(0),
            .head_width = qkv.size(2) / 3 / bias.size(0),
            .tokens = inputs[2].const_data_ptr<int64_t>(),
            .regions = inputs[3].const_data_ptr<float>(),
            .bias = bias.const_data_ptr<float>(),
            .qkv = NumbersOf(qkv)};
  }

  static at::Tensor forward(AutogradContext* context, const at::Tensor& qkv, const at::Tensor& bias,
                            const at::Tensor& tokens, const at::Tensor& regions) {
    const tensor_list inputs = {qkv, bias, tokens, regions};
    context->save_for_backward(inputs);
    at::Tensor mixed = at::empty({qkv.size(0), qkv.size(1), qkv.size(2) / 3}, qkv.options());
    cpu::Attend(Describe(inputs), NumbersOf(mixed));
    return mixed;
  }

  static tensor_list backward(AutogradContext* context, const tensor_list& incoming) {
    const tensor_list inputs = context->get_saved_variables();
    const at::Tensor qkv = at::empty_like(inputs[0]);
    const at::Tensor bias = at::zeros_like(inputs[1]);
    cpu::AttendBackward(Describe(inputs), NumbersOf(incoming[0].contiguous()), NumbersOf(qkv),
                        bias.data_ptr<float>());
    return {qkv, bias, {}, {}};
  }
};

}  // namespace

WindowAttention::WindowAttention(int64_t side, int64_t width, int64_t heads, int64_t window,
                                 bool shifted)
    : window_(std::min(window, side)),
      padded_side_(RoundUp(side, window_)),
      qkv_(Add<Dense>("qkv", width, 3 * width)),
      proj_(Add<Dense>("proj", width, width)),
      bias_table_(register_parameter(
          "relative_position_bias_table",
          kInitialStd * at::randn({(2 * window_ - 1) * (2 * window_ - 1), heads}))),
      bias_index_(RegisterDerived(*this, "bias_index", PadToLanes(RelativePositions(window_)))) {
  const int64_t shift = shifted && side > window ? window / 2 : 0;
  const at::Tensor rolled = (at::arange(padded_side_) + shift) % padded_side_;
  tokens_ = RegisterDerived(*this, "tokens",
                            ByWindow(rolled.unsqueeze(1) * padded_side_ + rolled, window_));
  // Keeps apart tokens that only the roll has brought together.
  const at::Tensor wrapped = (rolled < shift).to(at::kFloat);
  regions_ = RegisterDerived(*this, "regions",
                             PadToLanes(ByWindow(2 * wrapped.unsqueeze(1) + wrapped, window_)));
}

at::Tensor WindowAttention::Bias() const {
  return bias_table_.t()
      .index_select(1, bias_index_.flatten())
      .view({-1, bias_index_.size(0), bias_index_.size(1)});
}

void WindowAttention::Prepare(at::ScalarType /*precision*/) {
  frozen_bias_ = bias_table_.requires_grad() ? at::Tensor() : Bias();
}

at::Tensor WindowAttention::MixOnGpu(const at::Tensor& qkv, const at::Tensor& bias) const {
  const int64_t batch = qkv.size(0);
  const int64_t area = bias.size(1);
  // Each is [batch, window, head, token, head_width].
  const tensor_list parts = qkv.index_select(1, tokens_.flatten())
                                .view({batch, tokens_.size(0), area, 3, bias.size(0), -1})
                                .permute({3, 0, 1, 4, 2, 5})
                                .unbind();
  const at::Tensor regions = regions_.slice(1, 0, area).unsqueeze(1);
  const at::Tensor offsets = bias.slice(2, 0, area).transpose(1, 2) +
                             (regions.unsqueeze(2) != regions.unsqueeze(3)) * cpu::kMasked;
  const double scale = 1 / std::sqrt(static_cast<double>(parts[0].size(4)));
  const at::Tensor scores = at::add(offsets, at::matmul(parts[0], parts[1].transpose(3, 4)), scale);
  const at::Tensor mixed = at::matmul(scores.softmax(-1).to(qkv.scalar_type()), parts[2])
                               .transpose(2, 3)
                               .reshape({batch, qkv.size(1), -1});
  return at::empty_like(mixed).index_copy_(1, tokens_.flatten(), mixed);
}

at::Tensor WindowAttention::Mix(const at::Tensor& input) const {
  const at::Tensor padded = PadTo(input, padded_side_);
  const at::Tensor qkv = qkv_->Forward(padded.flatten(1, 2)).contiguous();
  const at::Tensor bias = frozen_bias_.defined() ? frozen_bias_ : Bias();
  at::Tensor mixed =
      qkv.is_cpu() ? MixOnHost::apply(qkv, bias, tokens_, regions_) : MixOnGpu(qkv, bias);
  mixed = mixed.view(padded.sizes());
  const int64_t side = input.size(1);
  return padded_side_ > side ? mixed.slice(1, 0, side).slice(2, 0, side).contiguous() : mixed;
}

at::Tensor WindowAttention::Forward(const at::Tensor& input) const {
  return proj_->Forward(Mix(input));
}

at::Tensor WindowAttention::AddTo(const at::Tensor& tokens, const at::Tensor& input) const {
  return proj_->AddTo(tokens, Mix(input));
}

}  // namespace ksztau
