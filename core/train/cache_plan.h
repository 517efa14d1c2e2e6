#pragma once

#include <cstdint>
#include <set>
#include <span>

#include "core/train/recipe.h"

namespace ksztau {

// A token cache holds what the transformer's fixed steps make of each view of each training and
// validation map. Runs that differ only in what comes after those steps share one.
struct CachePlan {
  std::set<int> cuts{};       // The runs' numbers of fixed steps.
  int64_t parts = 0;          // Files; none if there is nothing to cache.
  int64_t maps_per_part = 0;  // Of the dataset's, in order.
  int64_t bytes_per_map = 0;
  size_t first_user = 0;  // Among the runs.
};

// Throws InvalidInput if the runs' fixed steps differ.
CachePlan PlanCache(std::span<const Recipe> runs, int side, int64_t maps);

}  // namespace ksztau
