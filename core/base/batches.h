#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

namespace ksztau {

// Calls `use` with each run of up to `batch` items.
template <typename T, typename Use>
void ForEachBatch(std::span<const T> items, size_t batch, const Use& use) {
  for (size_t first = 0; first < items.size(); first += batch) {
    use(items.subspan(first, std::min(batch, items.size() - first)));
  }
}

}  // namespace ksztau
