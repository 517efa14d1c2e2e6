#include "core/nn/swin.h"

#include <algorithm>
#include <cmath>

#include "core/base/numeric.h"
#include "core/nn/state.h"

namespace ksztau {
namespace {

namespace nn = torch::nn;

constexpr int64_t kMlpRatio = 4;
constexpr double kInitialStd = 0.02;
constexpr double kMasked = -100;

nn::Linear NewLinear(int64_t in, int64_t out, bool bias = true) {
  nn::Linear linear(nn::LinearOptions(in, out).bias(bias));
  nn::init::normal_(linear->weight, 0, kInitialStd);
  if (bias) nn::init::zeros_(linear->bias);
  return linear;
}

nn::LayerNorm NewNorm(int64_t width) { return nn::LayerNorm(nn::LayerNormOptions({width})); }

// Zeros after the last row and column of [batch, side, side, width].
torch::Tensor PadTo(const torch::Tensor& tokens, int64_t side) {
  const int64_t extra = side - tokens.size(1);
  return extra == 0 ? tokens : torch::constant_pad_nd(tokens, {0, 0, 0, extra, 0, extra});
}

// [batch, side, side, width] → [batch, side / size, side / size, size, size, width]
torch::Tensor Squares(const torch::Tensor& tokens, int64_t size) {
  const int64_t count = tokens.size(1) / size;
  return tokens.reshape({tokens.size(0), count, size, count, size, -1}).transpose(2, 3);
}

// [window², window²]: each pair of tokens' row in the table of relative positions.
torch::Tensor RelativePositions(int64_t window) {
  const torch::Tensor token = torch::arange(window * window);
  const auto offsets = [&](const torch::Tensor& at) { return at.unsqueeze(1) - at + window - 1; };
  return offsets(token.floor_divide(window)) * (2 * window - 1) + offsets(token % window);
}

// [windows, 1, window², window²]: keeps apart tokens that only the roll has brought together.
torch::Tensor ShiftMask(int64_t side, int64_t window, int64_t shift) {
  const torch::Tensor wrapped = (torch::arange(side) >= side - shift).to(torch::kFloat);
  const torch::Tensor region = (2 * wrapped.unsqueeze(1) + wrapped).view({1, side, side, 1});
  const torch::Tensor by_window = Squares(region, window).reshape({-1, 1, window * window});
  return (by_window.unsqueeze(2) != by_window.unsqueeze(3)).to(torch::kFloat) * kMasked;
}

class BlockImpl : public nn::Module {
 public:
  BlockImpl(int64_t width, const WindowAttention& attention)
      : norm1_(register_module("norm1", NewNorm(width))),
        attention_(register_module("attn", attention)),
        norm2_(register_module("norm2", NewNorm(width))),
        fc1_(register_module("fc1", NewLinear(width, kMlpRatio * width))),
        fc2_(register_module("fc2", NewLinear(kMlpRatio * width, width))) {}

  torch::Tensor forward(const torch::Tensor& tokens) {
    const torch::Tensor attended = tokens + attention_(norm1_(tokens));
    return attended + fc2_(torch::gelu(fc1_(norm2_(attended))));
  }

 private:
  nn::LayerNorm norm1_;
  WindowAttention attention_;
  nn::LayerNorm norm2_;
  nn::Linear fc1_;
  nn::Linear fc2_;
};
TORCH_MODULE(Block);

// Halves the side and doubles the width.
class MergeImpl : public nn::Module {
 public:
  explicit MergeImpl(int64_t width)
      : norm_(register_module("norm", NewNorm(4 * width))),
        reduction_(register_module("reduction", NewLinear(4 * width, 2 * width, /*bias=*/false))) {}

  torch::Tensor forward(const torch::Tensor& tokens) {
    const torch::Tensor even = PadTo(tokens, RoundUp<int64_t>(tokens.size(1), 2));
    // Published weights take the four tokens column by column.
    return reduction_(norm_(Squares(even, 2).transpose(3, 4).flatten(3)));
  }

 private:
  nn::LayerNorm norm_;
  nn::Linear reduction_;
};
TORCH_MODULE(Merge);

}  // namespace

WindowAttentionImpl::WindowAttentionImpl(int64_t side, int64_t width, int64_t heads, int64_t window,
                                         bool shifted)
    : heads_(heads),
      window_(std::min(window, side)),
      shift_(shifted && side > window ? window / 2 : 0),
      padded_side_(RoundUp(side, window_)),
      qkv_(register_module("qkv", NewLinear(width, 3 * width))),
      proj_(register_module("proj", NewLinear(width, width))),
      bias_table_(register_parameter(
          "relative_position_bias_table",
          kInitialStd * torch::randn({(2 * window_ - 1) * (2 * window_ - 1), heads}))),
      bias_index_(RegisterDerived(*this, "bias_index", RelativePositions(window_).flatten())),
      mask_(shift_ > 0 ? RegisterDerived(*this, "mask", ShiftMask(padded_side_, window_, shift_))
                       : torch::Tensor()) {}

torch::Tensor WindowAttentionImpl::forward(const torch::Tensor& tokens) {
  const int64_t batch = tokens.size(0);
  const int64_t side = tokens.size(1);
  const int64_t width = tokens.size(3);
  const int64_t area = window_ * window_;
  const int64_t across = padded_side_ / window_;
  const int64_t head_width = width / heads_;

  torch::Tensor grid = PadTo(tokens, padded_side_);
  if (shift_ > 0) grid = grid.roll({-shift_, -shift_}, {1, 2});
  const torch::Tensor windows = Squares(grid, window_).reshape({batch, -1, area, width});
  // Each is [batch, window, head, token, head_width].
  const std::vector<torch::Tensor> qkv = qkv_(windows)
                                             .view({batch, -1, area, 3, heads_, head_width})
                                             .permute({3, 0, 1, 4, 2, 5})
                                             .unbind();
  torch::Tensor bias = bias_table_.index_select(0, bias_index_).t().reshape({heads_, area, area});
  if (shift_ > 0) bias = bias + mask_;
  const torch::Tensor scores =
      torch::matmul(qkv[0] / std::sqrt(static_cast<double>(head_width)), qkv[1].transpose(3, 4));
  const torch::Tensor mixed = torch::matmul(torch::softmax(scores + bias, -1), qkv[2]);

  grid = mixed.view({batch, across, across, heads_, window_, window_, head_width})
             .permute({0, 1, 4, 2, 5, 3, 6})
             .reshape({batch, padded_side_, padded_side_, width});
  if (shift_ > 0) grid = grid.roll({shift_, shift_}, {1, 2});
  if (padded_side_ > side) grid = grid.slice(1, 0, side).slice(2, 0, side);
  return proj_(grid);
}

SwinImpl::SwinImpl(const SwinShape& shape)
    : patch_(shape.patch),
      embed_(register_module("embed", nn::Linear(shape.channels * patch_ * patch_, shape.width))),
      layers_(register_module("layers", nn::Sequential())) {
  int64_t side = CeilDiv(shape.side, patch_);
  int64_t width = shape.width;
  layers_->push_back("embed_norm", NewNorm(width));
  for (size_t stage = 0; stage < shape.depths.size(); ++stage) {
    const std::string prefix = "stage" + std::to_string(stage);
    if (stage > 0) {
      layers_->push_back(prefix + "_merge", Merge(width));
      side = CeilDiv<int64_t>(side, 2);
      width *= 2;
    }
    for (int block = 0; block < shape.depths[stage]; ++block) {
      const WindowAttention attention(side, width, shape.heads[stage], shape.window,
                                      block % 2 == 1);
      layers_->push_back(prefix + "_block" + std::to_string(block), Block(width, attention));
    }
  }
  layers_->push_back("norm", NewNorm(width));
}

torch::Tensor SwinImpl::forward(const torch::Tensor& images) {
  const torch::Tensor pixels = PadTo(images.permute({0, 2, 3, 1}), RoundUp(images.size(2), patch_));
  // In the order of a convolution's weights: channel, row, column.
  const torch::Tensor patches = Squares(pixels, patch_).permute({0, 1, 2, 5, 3, 4}).flatten(3);
  return layers_->forward(embed_(patches)).mean({1, 2});
}

}  // namespace ksztau
