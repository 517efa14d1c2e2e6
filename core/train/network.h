#pragma once

#include <torch/nn.h>

#include <span>

#include "core/nn/head.h"
#include "core/nn/swin.h"
#include "core/sky/map_filter.h"
#include "core/sky/summaries.h"
#include "core/train/recipe.h"

namespace ksztau {

// Maps in ΔT/T → one tensor [maps, side, side] in µK, the unit of everything below.
torch::Tensor StackMicrokelvin(std::span<const std::span<const float>> maps, int64_t side,
                               torch::Device device);

// How many maps of this size to take at once, each in so many views, when no gradient is needed.
int64_t InferenceBatch(int64_t side, int views, torch::Device device);

// The one model class behind every recipe: a map's summaries, a Swin transformer's features or both
// go into a head, which gives τ in standard deviations from its mean.
class NetworkImpl : public torch::nn::Module {
 public:
  NetworkImpl(const Recipe& recipe, int side, double field_deg);

  const Recipe& recipe() const { return recipe_; }
  int64_t Bands() const { return summaries_->Bands(); }
  int64_t SummaryCount() const { return summaries_->Size(); }
  int64_t StandardisedCount() const { return SummaryCount() + (recipe_.decorrelate ? Bands() : 0); }
  torch::Device device() const { return summary_mean_.device(); }
  Head& head() { return head_; }
  // Each only if the recipe has one.
  Swin& swin() const { return *swin_; }
  MapFilter& filter() const { return *filter_; }

  // The scales of the inputs, from the training maps.
  void SetSummaryScales(const torch::Tensor& summaries);
  void SetMapScale(double std_uk) { map_std_uk_.fill_(std_uk); }

  // What it sees of maps in µK. The functions below take that.
  torch::Tensor Filtered(const torch::Tensor& maps) const {
    return filter_ ? (*filter_)(maps) : maps;
  }

  torch::Tensor Summarise(const torch::Tensor& maps) const;
  // With the decorrelated band powers at the end, if the recipe has them.
  torch::Tensor Standardise(const torch::Tensor& summaries) const;

  // The transformer's images: all maps in view `first`, then all in the next, and so on. The first
  // eight views are the flips and transposes, which are exact symmetries of the simulation. The
  // other eight also change the sign, which is nearly one.
  torch::Tensor Views(const torch::Tensor& maps, int first, int count) const;

  // The head's input. `views` have been through the transformer's first `steps_done` steps, and its
  // features are averaged over them. What the recipe does not use may be undefined.
  torch::Tensor Features(const torch::Tensor& standardised_summaries, const torch::Tensor& views,
                         int view_count, int steps_done = 0) const;

 private:
  Recipe recipe_;
  std::shared_ptr<Summaries> summaries_;
  std::shared_ptr<MapFilter> filter_;
  std::shared_ptr<Swin> swin_;
  Head head_{nullptr};
  torch::Tensor summary_mean_;
  torch::Tensor summary_std_;
  torch::Tensor map_std_uk_;
  torch::Tensor band_whitening_;
};
TORCH_MODULE(Network);

}  // namespace ksztau
