#pragma once

#include <span>

#include "core/sim/cpu/line_fft.h"

namespace ksztau {

// A tile is a few adjacent columns of a table, copied out as contiguous lines that fit the cache.
// `width` is a multiple of 8, and every row must hold `first + width` numbers.

void GatherTile(std::span<Complex* const> rows, int first, int width, Lines tile);
void ScatterTile(Lines tile, std::span<Complex* const> rows, int first, int width);

}  // namespace ksztau
