#include "core/sim/cpu/plane_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "core/base/numeric.h"
#include "core/sim/cpu/layout.h"

namespace ksztau {
namespace {

constexpr size_t kHugePageBytes = size_t{2} << 20;
constexpr size_t kPlanesPerBlock = 64;

}  // namespace

void Plane::GiveBack::operator()(void* memory) const {
  const std::scoped_lock lock(pool->mutex_);
  pool->free_.push_back(memory);
}

// An odd number of line pairs, so that the same spot in many planes spreads over all cache sets.
PlanePool::PlanePool(size_t plane_bytes)
    : plane_bytes_((CeilDiv(plane_bytes, 2 * kCacheLineBytes) | 1) * 2 * kCacheLineBytes) {}

Plane PlanePool::Take() {
  const std::scoped_lock lock(mutex_);
  if (free_.empty()) Grow();
  void* memory = free_.back();
  free_.pop_back();
  return {memory, this};
}

void PlanePool::Grow() {
  const size_t bytes = RoundUp(kPlanesPerBlock * plane_bytes_, kHugePageBytes);
  auto* block = static_cast<std::byte*>(std::aligned_alloc(kHugePageBytes, bytes));
  if (block == nullptr) throw std::bad_alloc();
  blocks_.emplace_back(block);
  // A transform along the line of sight touches every plane: small pages would overflow the TLB.
  madvise(block, bytes, MADV_HUGEPAGE);
  for (size_t i = bytes / plane_bytes_; i-- > 0;) free_.push_back(block + i * plane_bytes_);
}

}  // namespace ksztau
