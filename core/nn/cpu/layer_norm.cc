#include "core/nn/cpu/layer_norm.h"

#include <cmath>

#include "core/base/vectorised.h"

namespace ksztau::cpu {
namespace {

KSZTAU_VECTORISED void NormaliseRow(const float* row, int64_t width, const float* weight,
                                    const float* bias, Numbers result, int64_t first) {
  float sum = 0;
  for (int64_t i = 0; i < width; ++i) sum += row[i];
  const float mean = sum / static_cast<float>(width);
  float squares = 0;
  for (int64_t i = 0; i < width; ++i) squares += (row[i] - mean) * (row[i] - mean);
  const float scale = 1 / std::sqrt(squares / static_cast<float>(width) + kNormEpsilon);
  result.Write(first, width,
               [=](int64_t i) { return (row[i] - mean) * scale * weight[i] + bias[i]; });
}

}  // namespace

void LayerNorm(const float* tokens, int64_t rows, int64_t width, const float* weight,
               const float* bias, Numbers result) {
#pragma omp parallel for schedule(static)
  for (int64_t row = 0; row < rows; ++row) {
    NormaliseRow(tokens + row * width, width, weight, bias, result, row * width);
  }
}

}  // namespace ksztau::cpu
