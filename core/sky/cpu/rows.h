#pragma once

// Loops over a row of a map or of its modes, which LibTorch's operations would take several passes
// for. `n` is the map's side.

#include <cstdint>

#include "core/base/philox.h"
#include "core/sim/physics.h"

namespace ksztau::cpu {

// Makhoul's (1980) order, in which a cosine transform is a Fourier transform of the same length:
// the even pixels, and then the odd ones backwards.
constexpr int64_t FoldedPlace(int64_t pixel, int64_t n) {
  return pixel % 2 == 0 ? pixel / 2 : n - 1 - pixel / 2;
}
void FoldRow(const float* pixels, float* folded, int64_t n);
void UnfoldRow(const float* folded, float* pixels, int64_t n);

// In these two, `phases` holds exp(−iπk/2n), and `own_phase` is the row's times a scale. A row of
// Fourier modes has n/2 + 1, and `opposite` is row n − k.
void FourierToCosines(const Complex* row, const Complex* opposite, Complex own_phase,
                      const Complex* phases, float* cosines, int64_t n);
// Each row of cosine modes is followed by a zero.
void CosinesToFourier(const float* row, const float* opposite, Complex own_phase,
                      const Complex* phases, Complex* fourier, int64_t n);

// Adds the squares from ends[i] up to ends[i + 1] to sums[i].
void AddSquares(const float* values, const int64_t* ends, double* sums, int64_t bands);

// Two complex Gaussians for each of `count` counters, whose first word counts up.
void DrawGaussians(Bits128 counter, uint64_t key, Complex* values, int64_t count);

}  // namespace ksztau::cpu
