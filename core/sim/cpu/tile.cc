#include "core/sim/cpu/tile.h"

#include <cstring>

#include "core/sim/cpu/vectorised.h"

namespace ksztau {
namespace {

// Rows lie too far apart for the processor to foresee them.
constexpr int kPrefetchRows = 16;

// Four complex numbers, each moved as one 64-bit lane.
using Four = double __attribute__((vector_size(32), aligned(8), may_alias));

template <typename From, typename To>
[[gnu::always_inline]] inline void TransposeFourByFour(const From& from, const To& to) {
  const auto four = [](Complex* at) __attribute__((always_inline)) { return (Four*)at; };
  const Four a = *four(from(0));
  const Four b = *four(from(1));
  const Four c = *four(from(2));
  const Four d = *four(from(3));
  const Four ab_even = __builtin_shufflevector(a, b, 0, 4, 2, 6);
  const Four ab_odd = __builtin_shufflevector(a, b, 1, 5, 3, 7);
  const Four cd_even = __builtin_shufflevector(c, d, 0, 4, 2, 6);
  const Four cd_odd = __builtin_shufflevector(c, d, 1, 5, 3, 7);
  *four(to(0)) = __builtin_shufflevector(ab_even, cd_even, 0, 1, 4, 5);
  *four(to(1)) = __builtin_shufflevector(ab_odd, cd_odd, 0, 1, 4, 5);
  *four(to(2)) = __builtin_shufflevector(ab_even, cd_even, 2, 3, 6, 7);
  *four(to(3)) = __builtin_shufflevector(ab_odd, cd_odd, 2, 3, 6, 7);
}

template <bool kGather>
[[gnu::always_inline]] inline void CopyTile(std::span<Complex* const> rows, int first, int width,
                                            Lines tile) {
  const int count = static_cast<int>(rows.size());
  int row = 0;
  for (; row + 4 <= count; row += 4) {
    if (row + kPrefetchRows + 4 <= count) {
      for (int column = 0; column < width; column += 8) {
        for (int i = 0; i < 4; ++i) {
          __builtin_prefetch(rows[row + kPrefetchRows + i] + first + column);
        }
      }
    }
    Complex* const starts[] = {rows[row] + first, rows[row + 1] + first, rows[row + 2] + first,
                               rows[row + 3] + first};
    for (int column = 0; column < width; column += 4) {
      const auto in_table = [&](int i) { return starts[i] + column; };
      const auto in_tile = [&](int i) { return tile[column + i] + row; };
      if constexpr (kGather) {
        TransposeFourByFour(in_table, in_tile);
      } else {
        TransposeFourByFour(in_tile, in_table);
      }
    }
  }
  for (; row < count; ++row) {
    for (int column = 0; column < width; ++column) {
      if constexpr (kGather) {
        tile[column][row] = rows[row][first + column];
      } else {
        rows[row][first + column] = tile[column][row];
      }
    }
  }
}

}  // namespace

KSZTAU_VECTORISED void GatherTile(std::span<Complex* const> rows, int first, int width,
                                  Lines tile) {
  CopyTile<true>(rows, first, width, tile);
}

KSZTAU_VECTORISED void ScatterTile(Lines tile, std::span<Complex* const> rows, int first,
                                   int width) {
  CopyTile<false>(rows, first, width, tile);
}

}  // namespace ksztau
