#include "core/nn/swin.h"

#include <ATen/Parallel.h>

#include <gtest/gtest.h>
#include <torch/utils.h>

#include "core/nn/check.h"
#include "core/nn/window_attention.h"

namespace ksztau {
namespace {

// Attention over the whole padded grid, in which a token sees only those of its own window. Shifted
// windows are the same grid of windows moved by half, and cut at the edges.
torch::Tensor PlainAttention(const WindowAttention& module, const torch::Tensor& tokens,
                             int64_t heads, int64_t window, int64_t shift) {
  const auto weights = module.named_parameters();
  const int64_t side = tokens.size(1);
  const int64_t padded = RoundUp(side, window);
  const int64_t width = tokens.size(3);
  const torch::Tensor flat =
      torch::constant_pad_nd(tokens, {0, 0, 0, padded - side, 0, padded - side}).view({-1, width});
  const torch::Tensor qkv = torch::linear(flat, weights["qkv.weight"], weights["qkv.bias"])
                                .view({-1, 3, heads, width / heads})
                                .permute({1, 2, 0, 3});
  torch::Tensor bias = torch::full({heads, padded * padded, padded * padded}, -INFINITY);
  const auto window_of = [&](int64_t i) { return (i + window - shift) / window; };
  for (int64_t a = 0; a < padded * padded; ++a) {
    for (int64_t b = 0; b < padded * padded; ++b) {
      if (window_of(a / padded) != window_of(b / padded) ||
          window_of(a % padded) != window_of(b % padded)) {
        continue;
      }
      const int64_t row = (a / padded - b / padded + window - 1) * (2 * window - 1) + a % padded -
                          b % padded + window - 1;
      bias.select(2, b).select(1, a).copy_(weights["relative_position_bias_table"][row]);
    }
  }
  const double scale = 1 / std::sqrt(static_cast<double>(qkv.size(3)));
  const torch::Tensor mixed =
      (qkv[0].bmm(qkv[1].transpose(1, 2)) * scale + bias).softmax(2).bmm(qkv[2]);
  return torch::linear(mixed.transpose(0, 1).reshape({1, padded, padded, width}),
                       weights["proj.weight"], weights["proj.bias"])
      .slice(1, 0, side)
      .slice(2, 0, side);
}

TEST(WindowAttention, MatchesAttentionWithinEachWindow) {
  const torch::NoGradGuard no_gradients;
  torch::manual_seed(1);
  struct Case {
    int64_t side, window;
    bool shifted;
    int64_t shift;
  };
  for (const auto [side, window, shifted, shift] :
       {Case{8, 4, false, 0}, Case{8, 4, true, 2}, Case{10, 7, true, 3}, Case{7, 7, true, 0}}) {
    const WindowAttention attention(side, 12, 3, window, shifted);
    for (const torch::Tensor& parameter : attention.parameters()) parameter.normal_(0, 0.4);
    const torch::Tensor tokens = torch::randn({2, side, side, 12});
    EXPECT_TRUE(torch::allclose(attention.Forward(tokens).slice(0, 1),
                                PlainAttention(attention, tokens.slice(0, 1), 3, window, shift),
                                1e-4, 1e-5))
        << side << " " << window << " " << shifted;
  }
}

SwinShape Small(int64_t side) {
  return {
      .side = side, .patch = 4, .width = 6, .window = 3, .depths = {2, 1, 2}, .heads = {1, 2, 3}};
}

TEST(Swin, TinyHasThePublishedNumberOfWeights) {
  const Swin swin({.side = 224,
                   .patch = 4,
                   .width = 96,
                   .window = 7,
                   .depths = {2, 2, 6, 2},
                   .heads = {3, 6, 12, 24}});
  int64_t count = 0;
  for (const torch::Tensor& parameter : swin.parameters()) count += parameter.numel();
  // Without its ImageNet classifier, and two of its colours.
  EXPECT_EQ(count, 28'288'354 - 769'000 - 2 * 16 * 96);
}

TEST(Swin, TrainsAtAnySizeEvenAfterServing) {
  for (const int64_t side : {16, 37, 50}) {
    const Swin swin(Small(side));
    {
      const c10::InferenceMode inference;
      EXPECT_EQ(swin.Features(torch::randn({2, side, side})).sizes(), (torch::IntArrayRef{2, 24}));
    }
    swin.Features(torch::randn({2, side, side})).square().sum().backward();
    for (const auto& item : swin.named_parameters()) {
      EXPECT_TRUE(item.value().grad().isfinite().all().item<bool>()) << item.key();
    }
  }
}

TEST(Swin, GivesTheSameWhereverItIsCutOrFrozen) {
  Swin swin(Small(37));
  const torch::Tensor images = torch::randn({3, 37, 37});
  const torch::Tensor whole = swin.Features(images);
  for (int cut = 1; cut <= swin.shape().Steps(); ++cut) {
    swin.Freeze(cut);
    swin.Prepare(at::kFloat);
    const torch::Tensor tokens = swin.Run(images, 0, cut);
    EXPECT_FALSE(tokens.requires_grad());
    EXPECT_EQ(tokens[0].numel(), swin.shape().NumbersAfter(cut));
    EXPECT_TRUE(torch::allclose(swin.Run(tokens, cut, swin.shape().Steps()), whole, 1e-4, 1e-5))
        << cut;
  }
}

TEST(Swin, GivesAnImageTheSameAloneAsAmongMany) {
  Swin swin(Small(37));
  swin.Freeze(swin.shape().Steps());
  swin.Prepare(at::kFloat);
  const c10::InferenceMode inference;
  const torch::Tensor images = torch::randn({2 * at::get_num_threads() + 1, 37, 37});
  const torch::Tensor all = swin.Features(images);
  for (int64_t i = 0; i < images.size(0); ++i) {
    EXPECT_TRUE(torch::allclose(swin.Features(images.slice(0, i, i + 1))[0], all[i], 1e-4, 1e-5));
  }
}

TEST(Swin, GradientsReachNormsThroughFrozenLayers) {
  Swin swin(Small(16));
  swin.Freeze(swin.shape().Steps(), /*norms=*/true);
  swin.Prepare(at::kFloat);
  swin.Features(torch::randn({2, 16, 16})).pow(3).sum().backward();
  for (const auto& item : swin.named_parameters()) {
    EXPECT_EQ(item.value().grad().defined(), item.key().contains("norm")) << item.key();
  }
}

TEST(Swin, Bf16IsCloseToFp32) {
  if (!Device().HasBf16()) GTEST_SKIP() << "this processor has no bf16";
  // Its first stage is too narrow to be packed, and the others are not.
  SwinShape shape = Small(50);
  shape.width = 48;
  const auto [features, gradients] = CompareSwinWithHost(shape, {}, /*bf16=*/true);
  EXPECT_GT(features, 0);
  EXPECT_LT(features, 0.02);
  EXPECT_LT(gradients, 0.02);
}

}  // namespace
}  // namespace ksztau
