#include "core/nn/cpu/small_matrix.h"

#include <algorithm>

#include "core/base/vectorised.h"

namespace ksztau::cpu {
namespace {

using Wide = float __attribute__((vector_size(64), may_alias));
using Narrow = float __attribute__((vector_size(32), may_alias));

struct Strided {
  const float* data;
  int64_t row_step;
  int64_t column_step;
};

// A strip of kVectors vectors, from `column` on. The sums of kRows rows stay in registers.
template <typename Vector, int kRows, int kVectors>
[[gnu::always_inline]] inline void MultiplyStrip(Strided a, const SmallMatrix& b, int64_t column,
                                                 SmallMatrix& result) {
  for (int64_t first = 0; first < result.rows(); first += kRows) {
    // Past the end, the last row is worked out again.
    std::array<int64_t, kRows> rows{};
    for (int r = 0; r < kRows; ++r) rows[r] = std::min(first + r, result.rows() - 1);
    Vector sums[kRows][kVectors] = {};
    for (int64_t k = 0; k < b.rows(); ++k) {
      const auto* right = reinterpret_cast<const Vector*>(b[k] + column);
#pragma GCC unroll 8
      for (int r = 0; r < kRows; ++r) {
        const float left = a.data[rows[r] * a.row_step + k * a.column_step];
        for (int v = 0; v < kVectors; ++v) sums[r][v] += left * right[v];
      }
    }
#pragma GCC unroll 8
    for (int r = 0; r < kRows; ++r) {
      auto* to = reinterpret_cast<Vector*>(result[rows[r]] + column);
      for (int v = 0; v < kVectors; ++v) to[v] = sums[r][v];
    }
  }
}

// Libraries' products cost more to call than these take.
KSZTAU_VECTORISED void Multiply(Strided a, const SmallMatrix& b, SmallMatrix& result) {
  int64_t column = 0;
  if (__builtin_cpu_supports("avx512f")) {
    for (; column + 2 * kLanes <= b.stride(); column += 2 * kLanes) {
      MultiplyStrip<Wide, 7, 2>(a, b, column, result);
    }
    if (column < b.stride()) MultiplyStrip<Wide, 8, 1>(a, b, column, result);
  } else {
    for (; column < b.stride(); column += kLanes) MultiplyStrip<Narrow, 6, 2>(a, b, column, result);
  }
}

}  // namespace

void SmallMatrix::SetToProduct(const SmallMatrix& a, const SmallMatrix& b) {
  Multiply({.data = a[0], .row_step = a.stride(), .column_step = 1}, b, *this);
}

void SmallMatrix::SetToTransposedProduct(const SmallMatrix& a, const SmallMatrix& b) {
  Multiply({.data = a[0], .row_step = 1, .column_step = a.stride()}, b, *this);
}

void SmallMatrix::SetToTranspose(const SmallMatrix& a) {
  for (int64_t row = 0; row < rows_; ++row) {
    for (int64_t column = 0; column < a.rows(); ++column) (*this)[row][column] = a[column][row];
  }
}

}  // namespace ksztau::cpu
