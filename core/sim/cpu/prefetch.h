#pragma once

#include <cstddef>

#include "core/sim/cpu/layout.h"

namespace ksztau {

// The processor's own prefetching stops at each page, and cannot follow a transform's order. Asking
// for a whole line of numbers lets their waits overlap.
template <typename Number>
[[gnu::always_inline]] inline void Prefetch(const Number* numbers, ptrdiff_t count) {
  constexpr ptrdiff_t kStep = kCacheLineBytes / sizeof(Number);
  for (ptrdiff_t i = 0; i < count; i += kStep) __builtin_prefetch(numbers + i, 0, 2);
}

}  // namespace ksztau
