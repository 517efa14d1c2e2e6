#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/base/numeric.h"

namespace ksztau::cpu {

inline constexpr int64_t kLanes = 16;

// A matrix for the first cache, whose rows are padded to whole vectors. It starts as zeros.
class SmallMatrix {
 public:
  SmallMatrix(int64_t rows, int64_t columns)
      : rows_(rows), stride_(RoundUp(columns, kLanes)), lines_(rows * stride_ / kLanes) {}

  int64_t rows() const { return rows_; }
  int64_t stride() const { return stride_; }
  float* operator[](int64_t row) { return reinterpret_cast<float*>(lines_.data()) + row * stride_; }
  const float* operator[](int64_t row) const {
    return reinterpret_cast<const float*>(lines_.data()) + row * stride_;
  }

  // These become a b, and aᵀ b. The inner length is b's number of rows.
  void SetToProduct(const SmallMatrix& a, const SmallMatrix& b);
  void SetToTransposedProduct(const SmallMatrix& a, const SmallMatrix& b);
  void SetToTranspose(const SmallMatrix& a);

 private:
  struct alignas(64) Line {
    std::array<float, kLanes> values;
  };

  int64_t rows_;
  int64_t stride_;
  std::vector<Line> lines_;
};

}  // namespace ksztau::cpu
