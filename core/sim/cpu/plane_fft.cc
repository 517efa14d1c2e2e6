#include "core/sim/cpu/plane_fft.h"

#include <algorithm>
#include <array>

#include "core/sim/cpu/columns.h"
#include "core/sim/cpu/prefetch.h"
#include "core/sim/cpu/tile.h"
#include "core/sim/cpu/vectorised.h"

namespace ksztau {
namespace {

constexpr int kTileWidth = PlaneLayout::kTileWidth;
constexpr int kMaxFields = 6;
static_assert(kMaxFields * (kTileWidth + 1) + 1 <= Scratch::kLines);

// A plane in the half-transformed form of PlaneLayout.
struct PairedPlane {
  Plane memory;
  std::vector<Complex*> lines;  // Their parts in the first tile.
};

PairedPlane NewPairedPlane(Workspace& workspace) {
  const PlaneLayout& layout = workspace.layout();
  PairedPlane paired{.memory = workspace.NewPlane(), .lines = std::vector<Complex*>(layout.n)};
  const Lines lines{.data = paired.memory.modes(), .stride = kTileWidth};
  for (int x = 0; x < layout.n; ++x) paired.lines[x] = lines[x];
  return paired;
}

[[gnu::always_inline]] inline void PrefetchNextLines(const Complex* positive,
                                                     const Complex* negative) {
  Prefetch(positive + kTileWidth, kTileWidth);
  Prefetch(negative - kTileWidth, kTileWidth);
}

// From factor · (mode kx of the rows `low` and `high`) to modes kx and −kx of low + i · high.
// Where those two modes are the same one, so are the results. Runs on into the lines' padding.
KSZTAU_VECTORISED void PairRows(const PlaneLayout& layout, Complex factor, const Complex* low,
                                const Complex* high, Complex* positive, Complex* negative) {
  constexpr FourComplex kTimesI = {-1, 1, -1, 1, -1, 1, -1, 1};
  const FourComplex cross = factor.im * kTimesI;
  const auto [pairs, stride] = std::pair{layout.pairs, layout.tile_stride};
  for (int y = 0; y < pairs; y += kTileWidth, positive += stride, negative += stride) {
    PrefetchNextLines(positive, negative);
    for (int i = 0; i < kTileWidth; i += 4) {
      FourComplex a = *reinterpret_cast<const FourComplex*>(low + y + i);
      FourComplex b = *reinterpret_cast<const FourComplex*>(high + y + i);
      a = factor.re * a + cross * KSZTAU_SWAP_PARTS(a);
      b = factor.re * b + cross * KSZTAU_SWAP_PARTS(b);
      *reinterpret_cast<FourComplex*>(negative + i) = KSZTAU_SWAP_PARTS(b) - kTimesI * a;
      *reinterpret_cast<FourComplex*>(positive + i) = a + kTimesI * KSZTAU_SWAP_PARTS(b);
    }
  }
}

// The inverse of PairRows. The rows' padding must not overlap.
KSZTAU_VECTORISED void UnpairRows(const PlaneLayout& layout, const Complex* positive,
                                  const Complex* negative, Complex* low, Complex* high) {
  constexpr FourComplex kConjugate = {1, -1, 1, -1, 1, -1, 1, -1};
  const auto [pairs, stride] = std::pair{layout.pairs, layout.tile_stride};
  for (int y = 0; y < pairs; y += kTileWidth, positive += stride, negative += stride) {
    PrefetchNextLines(positive, negative);
    for (int i = 0; i < kTileWidth; i += 4) {
      const FourComplex a = *reinterpret_cast<const FourComplex*>(positive + i);
      const FourComplex b = *reinterpret_cast<const FourComplex*>(negative + i);
      *reinterpret_cast<FourComplex*>(low + y + i) = 0.5F * (a + kConjugate * b);
      *reinterpret_cast<FourComplex*>(high + y + i) =
          0.5F * (kConjugate * KSZTAU_SWAP_PARTS(a) + KSZTAU_SWAP_PARTS(b));
    }
  }
}

KSZTAU_VECTORISED void SplitParts(const Complex* line, float* re, float* im, int n) {
#pragma omp simd
  for (int i = 0; i < n; ++i) {
    re[i] = line[i].re;
    im[i] = line[i].im;
  }
}

KSZTAU_VECTORISED void JoinParts(const float* re, const float* im, Complex* line, int n) {
#pragma omp simd
  for (int i = 0; i < n; ++i) {
    line[i].re = re[i];
    line[i].im = im[i];
  }
}

// A line of scratch has room for two real rows.
float* LowRow(Lines lines, int line) { return reinterpret_cast<float*>(lines[line]); }
float* HighRow(Lines lines, int line) { return LowRow(lines, line) + lines.stride; }

void TransformAlongY(const Workspace& workspace, Lines spare, const PlaneDerivative& field, int x,
                     const PairedPlane& paired) {
  const PlaneLayout& layout = workspace.layout();
  const Axis& axis = workspace.side();
  const Complex* modes = field.plane->modes() + ptrdiff_t{x} * layout.mode_stride;
  Prefetch(modes + layout.mode_stride, layout.n);
  for (int i = 0; i < field.y; ++i) {
    Differentiate(axis, modes, spare[0]);
    modes = spare[0];
  }
  Complex* rows = spare[1];
  axis.fft.ToValues(modes, rows);
  rows[layout.n] = {};  // The partner of the last pair when n is odd.
  Complex factor{.re = 1, .im = 0};
  for (int i = 0; i < field.x; ++i) factor = axis.derivative[x].im * TimesI(factor);
  PairRows(layout, factor, rows, rows + layout.pairs, paired.lines[x],
           paired.lines[(layout.n - x) % layout.n]);
}

}  // namespace

void ForEachRow(Workspace& workspace, Scratch scratch, std::span<const PlaneDerivative> fields,
                const std::function<void(int, std::span<float* const>)>& use) {
  const PlaneLayout& layout = workspace.layout();
  const int count = static_cast<int>(fields.size());
  const Lines spare = scratch.lines.From(kMaxFields * kTileWidth);
  std::array<PairedPlane, kMaxFields> paired;
  std::array<float*, kMaxFields> low{};
  std::array<float*, kMaxFields> high{};
  for (int f = 0; f < count; ++f) {
    paired.at(f) = NewPairedPlane(workspace);
    low[f] = LowRow(spare, 1 + f);
    high[f] = HighRow(spare, 1 + f);
  }
  for (int x = 0; x < layout.mode_lines; ++x) {
    for (int f = 0; f < count; ++f) TransformAlongY(workspace, spare, fields[f], x, paired[f]);
  }
  for (int first = 0; first < layout.pairs; first += kTileWidth) {
    for (int f = 0; f < count; ++f) {
      GatherTile(paired[f].lines, first / kTileWidth * layout.tile_stride, kTileWidth,
                 scratch.lines.From(f * kTileWidth));
    }
    for (int y = first; y < std::min(first + kTileWidth, layout.pairs); ++y) {
      for (int f = 0; f < count; ++f) {
        workspace.side().fft.ToValues(scratch.lines[f * kTileWidth + y - first], spare[0]);
        SplitParts(spare[0], low[f], high[f], layout.n);
      }
      use(y, std::span(low).first(count));
      if (y + layout.pairs < layout.n) use(y + layout.pairs, std::span(high).first(count));
    }
  }
}

Plane PlaneToModes(Workspace& workspace, Scratch scratch,
                   const std::function<void(int, float*)>& fill) {
  const PlaneLayout& layout = workspace.layout();
  const LineFft& fft = workspace.side().fft;
  const Lines spare = scratch.lines.From(kTileWidth);
  float* low = LowRow(spare, 1);
  float* high = HighRow(spare, 1);
  const PairedPlane paired = NewPairedPlane(workspace);
  for (int first = 0; first < layout.pairs; first += kTileWidth) {
    for (int y = first; y < std::min(first + kTileWidth, layout.pairs); ++y) {
      fill(y, low);
      if (y + layout.pairs < layout.n) {
        fill(y + layout.pairs, high);
      } else {
        std::fill_n(high, layout.n, 0.0F);
      }
      JoinParts(low, high, spare[0], layout.n);
      fft.ToModes(spare[0], scratch.lines[y - first]);
    }
    ScatterTile(scratch.lines, paired.lines, first / kTileWidth * layout.tile_stride, kTileWidth);
  }
  Plane plane = workspace.NewPlane();
  const Lines modes{.data = plane.modes(), .stride = layout.mode_stride};
  for (int x = 0; x < layout.mode_lines; ++x) {
    Prefetch(modes[x + 1], layout.n);
    UnpairRows(layout, paired.lines[x], paired.lines[(layout.n - x) % layout.n], spare[0],
               spare[1]);
    std::copy_n(spare[1], layout.pairs, spare[0] + layout.pairs);
    fft.ToModes(spare[0], modes[x]);
  }
  return plane;
}

}  // namespace ksztau
