#include "core/nn/cpu/dense.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "core/base/numeric.h"
#include "core/base/vectorised.h"

namespace ksztau::cpu {
namespace {

constexpr int64_t kMaxTileRows = 112;

// x Φ(x), with erf from Abramowitz and Stegun's 7.1.28, which is good to 3e-7 and needs no
// exponential.
[[gnu::always_inline]] inline float Gelu(float x) {
  const float z = std::fmin(std::abs(x) / std::numbers::sqrt2_v<float>, 5.0F);
  float root = 0.0000430638F;
  for (const float term :
       {0.0002765672F, 0.0001520143F, 0.0092705272F, 0.0422820123F, 0.0705230784F, 1.0F}) {
    root = root * z + term;
  }
  for (int i = 0; i < 4; ++i) root *= root;
  return std::fmax(x, 0.0F) - 0.5F * std::abs(x) / root;
}

KSZTAU_VECTORISED void FinishTile(const DenseWork& work, int64_t first_row, int64_t rows,
                                  int64_t first_output, float* tile) {
  const int64_t panel = work.panel;
  const int64_t count = std::min(panel, work.outputs - first_output);
  alignas(64) std::array<float, kMaxPanel> bias{};
  if (work.bias != nullptr) std::copy_n(work.bias + first_output, count, bias.begin());
  for (int64_t row = 0; row < rows; ++row) {
    const float* values = tile + row * panel;
    const int64_t first = (first_row + row) * work.outputs + first_output;
    if (work.residual != nullptr) {
      const float* residual = work.residual + first;
      work.result.Write(first, count, [&](int64_t i) { return values[i] + bias[i] + residual[i]; });
    } else if (work.gelu) {
      work.result.Write(first, count, [&](int64_t i) { return Gelu(values[i] + bias[i]); });
    } else {
      work.result.Write(first, count, [&](int64_t i) { return values[i] + bias[i]; });
    }
  }
}

}  // namespace

void Dense(const DenseWork& work, const TileProduct& multiply, void (*finish)()) {
  const int64_t strips = CeilDiv(work.rows, kMaxTileRows);
  const int64_t tile_rows = CeilDiv(work.rows, strips);
  const int64_t panels = CeilDiv(work.outputs, work.panel);
  // Each thread reads only its share of the larger matrix.
  const bool by_rows = work.rows > work.outputs;
#pragma omp parallel
  {
    alignas(64) std::array<float, kMaxTileRows * kMaxPanel> tile;
#pragma omp for schedule(static) nowait
    for (int64_t i = 0; i < strips * panels; ++i) {
      const int64_t first_row = (by_rows ? i / panels : i % strips) * tile_rows;
      const int64_t panel = by_rows ? i % panels : i / strips;
      const int64_t rows = std::min(tile_rows, work.rows - first_row);
      multiply(first_row, rows, panel, tile.data());
      FinishTile(work, first_row, rows, panel * work.panel, tile.data());
    }
    finish();
  }
}

}  // namespace ksztau::cpu
