#pragma once

#include <map>
#include <set>
#include <span>

#include "core/io/shard.h"
#include "core/train/network.h"

namespace ksztau {

// The tokens at one cut, read from disk as they are used: see CachePlan.
class TokenCache {
 public:
  static void WritePart(const std::filesystem::path& path, const MapSet& maps,
                        std::span<const int64_t> indices, const std::set<int>& cuts,
                        const NetworkImpl& network);

  TokenCache(std::span<const std::filesystem::path> parts, int cut);

  int cut() const { return cut_; }
  // On the host, in the order of NetworkImpl::Views. `maps` are indices into the dataset.
  at::Tensor Tokens(std::span<const int64_t> maps, int first_view, int view_count) const;

 private:
  int cut_;
  std::vector<SafetensorsFile> files_;
  std::map<int64_t, at::Tensor> by_map_;  // Each is [views, ...].
};

}  // namespace ksztau
