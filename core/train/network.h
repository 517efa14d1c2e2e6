#pragma once

#include <torch/nn.h>

#include <span>

#include "core/nn/head.h"
#include "core/nn/swin.h"
#include "core/sky/summaries.h"
#include "core/train/recipe.h"

namespace ksztau {

// Maps in ΔT/T → one tensor [maps, side, side] in µK, the unit of everything below.
torch::Tensor StackMicrokelvin(std::span<const std::span<const float>> maps, int64_t side,
                               torch::Device device);

// How many maps of this size to push through a Network at once when no gradient is needed.
int64_t InferenceBatch(int64_t side, torch::Device device);

// The flips and transposes of a map are exact symmetries of the simulation. The last eight views
// also change the sign, which is nearly one.
inline constexpr int kExactViews = 8;
inline constexpr int kViews = 16;

// The one model class behind every recipe: a map's summaries and, if the recipe has one, a Swin
// transformer's features go into a head, which gives τ in standard deviations from its mean.
class NetworkImpl : public torch::nn::Module {
 public:
  NetworkImpl(const Recipe& recipe, int side);

  bool HasSwin() const { return !swin_.is_empty(); }
  const Summaries& summaries() const { return *summaries_; }
  torch::Device device() const { return summary_mean_.device(); }
  Head& head() { return head_; }

  // Sets the scales of the inputs from the training maps' summaries and pixels.
  void SetScales(const torch::Tensor& summaries, double map_std_uk);
  torch::Tensor Standardise(const torch::Tensor& summaries) const;

  // The head's input, with the transformer averaged over views first … first + count − 1. `maps`
  // may be undefined if there is no transformer.
  torch::Tensor Features(const torch::Tensor& maps, const torch::Tensor& standardised_summaries,
                         int first_view, int view_count);

 private:
  std::shared_ptr<Summaries> summaries_;
  Swin swin_{nullptr};
  Head head_{nullptr};
  torch::Tensor summary_mean_;
  torch::Tensor summary_std_;
  torch::Tensor map_std_uk_;
};
TORCH_MODULE(Network);

}  // namespace ksztau
