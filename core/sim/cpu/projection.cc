#include "core/sim/cpu/projection.h"

#include <algorithm>

#include "core/base/numeric.h"
#include "core/sim/cpu/tile.h"
#include "core/sim/cpu/vectorised.h"

namespace ksztau {
namespace {

// A thread sums this many rows of samples through all planes. Two rows share a complex line, so
// that a tile's transpose puts the band's values for one cell side by side.
constexpr int kBandLines = 8;
constexpr int kBandRows = 2 * kBandLines;

// Adds to the real parts with one row of counts, and to the imaginary parts with another.
KSZTAU_VECTORISED void AddRows(Complex weights, const int32_t* first, const int32_t* second,
                               Complex* line, int n) {
#pragma omp simd
  for (int i = 0; i < n; ++i) {
    line[i].re += weights.re * static_cast<float>(first[i]);
    line[i].im += weights.im * static_cast<float>(second[i]);
  }
}

// `cells` and `sums` hold kBandRows values for each cell and for each sample.
KSZTAU_VECTORISED void AddSamples(const Sightlines::Resampling& plane, ptrdiff_t taps,
                                  const float* cells, float* sums) {
  using Half = float __attribute__((vector_size(kBandRows / 2 * sizeof(float)), aligned(4)));
  const auto* from = reinterpret_cast<const Half*>(cells);
  auto* to = reinterpret_cast<Half*>(sums);
  const float* weight = plane.weights.data();
  for (const ptrdiff_t first : plane.first_cell) {
    Half low = to[0];
    Half high = to[1];
    for (ptrdiff_t cell = first; cell < first + taps; ++cell, ++weight) {
      low += *weight * from[2 * cell];
      high += *weight * from[2 * cell + 1];
    }
    *to++ = low;
    *to++ = high;
  }
}

void ResampleAlongY(const PlaneLayout& layout, const Sightlines& sightlines,
                    const Sightlines::Resampling& plane, const int32_t* counts, float weight,
                    int first_sample, Lines band) {
  const int taps = sightlines.taps;
  const auto row = [&](int sample, int tap) {
    const int y = plane.first_cell[sample] + tap;
    return counts + ptrdiff_t{y < layout.n ? y : y - layout.n} * layout.row_stride;
  };
  for (int line = 0; line < kBandLines; ++line) {
    const int a = std::min(first_sample + 2 * line, sightlines.samples - 1);
    const int b = std::min(a + 1, sightlines.samples - 1);
    std::fill_n(band[line], layout.n, Complex{});
    for (int tap = 0; tap < taps; ++tap) {
      const Complex weights{.re = plane.weights[a * taps + tap],
                            .im = plane.weights[b * taps + tap]};
      AddRows(weight * weights, row(a, tap), row(b, tap), band[line], layout.n);
    }
  }
}

std::vector<float> SumPlanes(Workspace& workspace, const Sightlines& sightlines, const Cube& counts,
                             std::span<const float> weights) {
  const int n = workspace.grid().n_side;
  const size_t samples = sightlines.samples;
  std::vector<float> image(samples * samples);
  workspace.ParallelFor(CeilDiv(sightlines.samples, kBandRows), [&](int band, Scratch scratch) {
    // The cells after the last repeat the first, so that taps need not wrap.
    std::vector<Complex> cells(size_t{kBandLines} * (n + sightlines.taps));
    std::vector<Complex*> by_cell(n);
    for (size_t x = 0; x < by_cell.size(); ++x) by_cell[x] = &cells[x * kBandLines];
    std::vector<float> sums(samples * kBandRows);
    for (size_t z = 0; z < sightlines.planes.size(); ++z) {
      const Sightlines::Resampling& plane = sightlines.planes[z];
      if (plane.weights.empty()) continue;
      ResampleAlongY(workspace.layout(), sightlines, plane, counts[z].counts(), weights[z],
                     band * kBandRows, scratch.lines);
      ScatterTile(scratch.lines, by_cell, 0, kBandLines);
      std::copy_n(cells.begin(), sightlines.taps * kBandLines, by_cell.back() + kBandLines);
      AddSamples(plane, sightlines.taps, &cells[0].re, sums.data());
    }
    const size_t first = size_t{kBandRows} * band;
    for (size_t y = first; y < std::min(first + kBandRows, samples); ++y) {
      for (size_t x = 0; x < samples; ++x) image[y * samples + x] = sums[x * kBandRows + y - first];
    }
  });
  return image;
}

// Filters each row of samples down to n_side pixels, which become a column of the result. The
// number of rows need not be even.
std::vector<float> LowPassRowsToColumns(Workspace& workspace, const Sightlines& sightlines,
                                        const std::vector<float>& image) {
  const int samples = sightlines.samples;
  const int span = static_cast<int>(sightlines.low_pass.size());
  const size_t pixels = workspace.grid().n_side;
  const size_t rows = image.size() / samples;
  const LineFft sample_fft(samples);
  const LineFft pixel_fft(span);
  std::vector<float> result(pixels * rows);
  workspace.ParallelFor(CeilDiv(static_cast<int>(rows), kBandRows), [&](int band, Scratch) {
    const LineBuffer buffer(2, samples);
    Complex* values = buffer.lines()[0];
    Complex* modes = buffer.lines()[1];
    const size_t first = size_t{kBandRows} * band;
    for (size_t a = first; a < std::min(first + kBandRows, rows); a += 2) {
      const size_t b = std::min(a + 1, rows - 1);
      for (int i = 0; i < samples; ++i) {
        values[i] = {.re = image[a * samples + i], .im = image[b * samples + i]};
      }
      sample_fft.ToModes(values, modes);
      for (int i = 0; i < span; ++i) {
        const int waves = Frequency(i, span);
        const Complex mode = modes[waves < 0 ? waves + samples : waves];
        const std::complex<float> gain = sightlines.low_pass[i];
        values[i] = gain.real() * mode + gain.imag() * TimesI(mode);
      }
      pixel_fft.ToValues(values, modes);
      for (size_t i = 0; i < pixels; ++i) {
        result[i * rows + a] = modes[i].re;
        result[i * rows + b] = modes[i].im;
      }
    }
  });
  return result;
}

}  // namespace

std::vector<float> Project(Workspace& workspace, const Sightlines& sightlines, const Cube& counts,
                           std::span<const float> weights) {
  std::vector<float> image = SumPlanes(workspace, sightlines, counts, weights);
  if (sightlines.low_pass.empty()) return image;
  return LowPassRowsToColumns(workspace, sightlines,
                              LowPassRowsToColumns(workspace, sightlines, image));
}

}  // namespace ksztau
