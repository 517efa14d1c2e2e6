#include "core/sky/cpu/rows.h"

#include "core/base/vectorised.h"

namespace ksztau::cpu {
namespace {

[[gnu::always_inline]] inline Complex Times(Complex a, Complex b) {
  return {.re = a.re * b.re - a.im * b.im, .im = a.re * b.im + a.im * b.re};
}

[[gnu::always_inline]] inline Complex Conjugate(Complex a) { return {.re = a.re, .im = -a.im}; }

// The compiler vectorises loads of the two parts, but not of the struct.
[[gnu::always_inline]] inline Complex At(const Complex* values, int64_t i) {
  return {.re = values[i].re, .im = values[i].im};
}

}  // namespace

KSZTAU_VECTORISED void FoldRow(const float* pixels, float* folded, int64_t n) {
#pragma GCC ivdep
  for (int64_t i = 0; i < n / 2; ++i) {
    folded[i] = pixels[2 * i];
    folded[n - 1 - i] = pixels[2 * i + 1];
  }
  if (n % 2 == 1) folded[n / 2] = pixels[n - 1];
}

KSZTAU_VECTORISED void UnfoldRow(const float* folded, float* pixels, int64_t n) {
#pragma GCC ivdep
  for (int64_t i = 0; i < n / 2; ++i) {
    pixels[2 * i] = folded[i];
    pixels[2 * i + 1] = folded[n - 1 - i];
  }
  if (n % 2 == 1) pixels[n - 1] = folded[n / 2];
}

KSZTAU_VECTORISED void FourierToCosines(const Complex* row, const Complex* opposite,
                                        Complex own_phase, const Complex* phases, float* cosines,
                                        int64_t n) {
  const auto pair = [&] [[gnu::always_inline]] (int64_t k) {
    const Complex a = Times(own_phase, At(row, k));
    const Complex b = Times(Conjugate(own_phase), At(opposite, k));
    return Times(At(phases, k), {.re = a.re + b.re, .im = a.im + b.im});
  };
  cosines[0] = pair(0).re;
#pragma GCC ivdep
  for (int64_t k = 1; k <= n / 2; ++k) {
    const Complex both = pair(k);
    cosines[n - k] = -both.im;
    cosines[k] = both.re;
  }
}

KSZTAU_VECTORISED void CosinesToFourier(const float* row, const float* opposite, Complex own_phase,
                                        const Complex* phases, Complex* fourier, int64_t n) {
#pragma GCC ivdep
  for (int64_t k = 0; k <= n / 2; ++k) {
    const Complex mode = Times(Conjugate(Times(own_phase, At(phases, k))),
                               {.re = row[k] - opposite[n - k], .im = -opposite[k] - row[n - k]});
    fourier[k].re = mode.re;
    fourier[k].im = mode.im;
  }
}

KSZTAU_VECTORISED void AddSquares(const float* values, const int64_t* ends, double* sums,
                                  int64_t bands) {
  for (int64_t band = 0; band < bands; ++band) {
    double sum = 0;
    for (int64_t i = ends[band]; i < ends[band + 1]; ++i) sum += double{values[i]} * values[i];
    sums[band] += sum;
  }
}

KSZTAU_VECTORISED void DrawGaussians(Bits128 counter, uint64_t key, Complex* values,
                                     int64_t count) {
  const auto [first, b, c, d] = counter;
#pragma GCC ivdep
  for (int i = 0; i < static_cast<int>(count); ++i) {
    const Bits128 words = Philox({.a = first + i, .b = b, .c = c, .d = d}, key);
    const Complex low = Gaussian(words.a, words.b);
    const Complex high = Gaussian(words.c, words.d);
    Complex* both = values + 2 * int64_t{i};
    both[0].re = low.re;
    both[0].im = low.im;
    both[1].re = high.re;
    both[1].im = high.im;
  }
}

}  // namespace ksztau::cpu
