#include "core/nn/cpu/rows.h"

#include <algorithm>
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

KSZTAU_VECTORISED void AddRun(const float* tokens, Numbers change, int64_t first, int64_t count,
                              float* result) {
  change.Read(first, count,
              [=](int64_t i, float value) { result[first + i] = tokens[first + i] + value; });
}

}  // namespace

void LayerNorm(const float* tokens, int64_t rows, int64_t width, const float* weight,
               const float* bias, Numbers result) {
#pragma omp parallel for schedule(static)
  for (int64_t row = 0; row < rows; ++row) {
    NormaliseRow(tokens + row * width, width, weight, bias, result, row * width);
  }
}

void Add(const float* tokens, Numbers change, int64_t count, float* result) {
  constexpr int64_t kRun = 4096;
#pragma omp parallel for schedule(static)
  for (int64_t first = 0; first < count; first += kRun) {
    AddRun(tokens, change, first, std::min(kRun, count - first), result);
  }
}

}  // namespace ksztau::cpu
