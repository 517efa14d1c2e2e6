#pragma once

// A linear layer, tile by tile, with all that follows its product done while a tile is in cache.

#include <functional>

#include "core/nn/cpu/numbers.h"

namespace ksztau::cpu {

inline constexpr int64_t kMaxPanel = 64;

struct DenseWork {
  int64_t rows;

  int64_t outputs;
  int64_t panel;      // How many outputs are worked out together.
  const float* bias;  // May be null.
  bool gelu;
  const float* residual;  // [rows, outputs], to add in place of the GELU. May be null.
  Numbers result;
};

// Sets `tile`, [rows, panel], to the product for some rows and one panel.
using TileProduct =
    std::function<void(int64_t first_row, int64_t rows, int64_t panel, float* tile)>;

// Each thread calls `finish` after its last product.
void Dense(const DenseWork& work, const TileProduct& multiply, void (*finish)());

}  // namespace ksztau::cpu
