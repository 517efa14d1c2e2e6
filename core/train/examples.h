#pragma once

#include <span>
#include <vector>

#include "core/io/shard.h"
#include "core/train/network.h"
#include "core/train/token_cache.h"

namespace ksztau {

// One part of a split, as a network learns from it. Summaries and τ are held in memory; pixels or
// tokens are fetched for each batch. Refers to its arguments, of which `cache` may be null.
class Examples {
 public:
  Examples(const MapSet& maps, std::span<const int64_t> indices, const NetworkImpl& network,
           const TokenCache* cache);

  int64_t size() const { return std::ssize(indices_); }
  const torch::Tensor& tau() const { return tau_; }  // fp64, on the host.
  const torch::Tensor& Summaries();
  // These two are means over a sample of the maps. The second is after the network's filter.
  torch::Tensor RingPowers() const;
  double PixelStdMicrokelvin() const;

  // The head's inputs for these examples: see NetworkImpl::Features and MapSet::Pixels.
  torch::Tensor Features(std::span<const int64_t> batch, int first_view, int view_count,
                         uint32_t draw = 0);
  // The same for all examples, without gradients.
  torch::Tensor AllFeatures(int view_count);

 private:
  torch::Tensor Stack(std::span<const int64_t> indices, uint32_t draw = 0) const;
  torch::Tensor MeanOverSample(
      const std::function<torch::Tensor(const torch::Tensor& map)>& measure) const;

  const MapSet* maps_;
  std::span<const int64_t> indices_;
  const NetworkImpl* network_;
  const TokenCache* cache_;
  torch::Tensor tau_;
  torch::Tensor summaries_;
};

torch::Tensor Rows(const torch::Tensor& table, std::span<const int64_t> rows);

}  // namespace ksztau
