#pragma once

#include <span>
#include <vector>

#include "core/io/shard.h"
#include "core/train/network.h"

namespace ksztau {

// One part of a split, as a network learns from it. Summaries and τ are held in memory; pixels
// are fetched for each batch. Refers to `maps` and `network`.
class Examples {
 public:
  Examples(const MapSet& maps, std::span<const int64_t> indices, NetworkImpl& network);

  int64_t size() const { return std::ssize(pixels_); }
  std::span<const std::span<const float>> pixels() const { return pixels_; }
  const torch::Tensor& tau() const { return tau_; }  // fp64, on the host.
  const torch::Tensor& summaries() const { return summaries_; }
  double map_std_uk() const { return map_std_uk_; }

  // The head's inputs for these examples: see NetworkImpl::Features.
  torch::Tensor Features(std::span<const int64_t> batch, int first_view, int view_count) const;
  // The same for all examples, without gradients.
  torch::Tensor AllFeatures(int view_count) const;

 private:
  int64_t side_;
  NetworkImpl* network_;
  std::vector<std::span<const float>> pixels_;
  torch::Tensor tau_;
  torch::Tensor summaries_;
  double map_std_uk_ = 0;
};

torch::Tensor Rows(const torch::Tensor& table, std::span<const int64_t> rows);

}  // namespace ksztau
