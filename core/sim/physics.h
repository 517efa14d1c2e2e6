#pragma once

// What happens to one Fourier mode and to one particle. Loops over the grid hold no physics of
// their own.

#include <cmath>
#include <cstdint>

#include "core/base/host_device.h"
#include "core/base/philox.h"
#include "core/cosmo/ionization_history.h"

namespace ksztau {

// Aligned, so that a GPU moves it in one instruction.
struct alignas(8) Complex {
  float re, im;
};

KSZTAU_HOST_DEVICE Complex operator+(Complex a, Complex b) {
  return {.re = a.re + b.re, .im = a.im + b.im};
}
KSZTAU_HOST_DEVICE Complex operator*(float a, Complex b) {
  return {.re = a * b.re, .im = a * b.im};
}
KSZTAU_HOST_DEVICE Complex TimesI(Complex a) { return {.re = -a.im, .im = a.re}; }

// A complex Gaussian of unit variance, by Box–Muller. The sine is a shifted cosine because a
// sine-cosine pair does not vectorise.
KSZTAU_HOST_DEVICE Complex Gaussian(uint32_t radius_bits, uint32_t phase_bits) {
  const float uniform = (static_cast<float>(static_cast<int>(radius_bits >> 1)) + 0.5F) * 0x1p-31F;
  const float radius = sqrtf(-logf(uniform));
  const float phase = static_cast<float>(static_cast<int>(phase_bits)) * (3.14159265F * 0x1p-31F);
  return {.re = radius * cosf(phase), .im = radius * cosf(phase - 1.57079633F)};
}

// The modes at +nz and −nz. At nz = 0, `up` is the one.
struct ModePair {
  Complex up, down;
};

// White noise of unit variance at the integer wavevectors (nx, ny, ±nz), for nx, nz ≥ 0. It depends
// on nothing else, so not on threads, device or grid size. Opposite wavevectors get conjugate
// values, which makes the field real.
KSZTAU_HOST_DEVICE ModePair WhiteNoiseModes(uint64_t seed, int nx, int ny, int nz) {
  const bool mirrored = nx == 0 && ny < 0;
  const bool on_axis = nx == 0 && ny == 0;
  const Bits128 bits = Philox({.a = static_cast<uint32_t>(nx),
                               .b = static_cast<uint32_t>(mirrored ? -ny : ny),
                               .c = static_cast<uint32_t>(nz),
                               .d = static_cast<uint32_t>(RandomStream::kModes)},
                              seed);
  // Masks, because the compiler does not vectorise these choices as branches.
  const uint32_t up_takes_second =
      0U - (static_cast<uint32_t>(mirrored) & static_cast<uint32_t>(nz != 0));
  const uint32_t down_takes_first = 0U - static_cast<uint32_t>(mirrored || on_axis);
  const uint32_t other_radius = bits.a ^ bits.c;
  const uint32_t other_phase = bits.b ^ bits.d;
  const Complex up =
      Gaussian(bits.a ^ (other_radius & up_takes_second), bits.b ^ (other_phase & up_takes_second));
  const Complex down = Gaussian(bits.c ^ (other_radius & down_takes_first),
                                bits.d ^ (other_phase & down_takes_first));
  return {.up = {.re = up.re, .im = (mirrored ? -1.0F : 1.0F) * up.im},
          .down = {.re = down.re, .im = (mirrored || on_axis ? -1.0F : 1.0F) * down.im}};
}

// What turns a mode of ∇²φ into that of φ. The mean stays zero.
KSZTAU_HOST_DEVICE float InverseLaplacian(float k_squared) {
  return k_squared > 0 ? -1 / k_squared : 0;
}

// ∇²φ₂, from the second derivatives of φ₁.
KSZTAU_HOST_DEVICE float SecondOrderSource(float xx, float yy, float zz, float xy, float xz,
                                           float yz) {
  return xx * yy + zz * (xx + yy) - xy * xy - xz * xz - yz * yz;
}

// A particle's triangular-shaped cloud along one axis: its shares of three adjacent nodes.
struct Cloud {
  int middle;  // Counted from the node that the particle started at.
  float below, at, above;
};

// Particles start half a cell past their node.
KSZTAU_HOST_DEVICE Cloud TriangularCloud(float displacement_cells) {
  const float middle = floorf(displacement_cells + 1);
  const float offset = displacement_cells + 0.5F - middle;
  return {.middle = static_cast<int>(middle),
          .below = 0.5F * (0.5F - offset) * (0.5F - offset),
          .at = 0.75F - offset * offset,
          .above = 0.5F * (0.5F + offset) * (0.5F + offset)};
}

// Eq. 2 of the paper, solved for z_re.
KSZTAU_HOST_DEVICE float ReionizationRedshift(float zbar, float delta_z) {
  return zbar + (1 + zbar) * delta_z;
}

KSZTAU_HOST_DEVICE bool IsIonized(float z_re, float z) { return z_re >= z; }

// The last sample of an IonizationHistory at which a cell is ionized.
KSZTAU_HOST_DEVICE int HistoryBin(float z_re) {
  constexpr auto kLastBin = static_cast<float>(IonizationHistory::kSamples - 1);
  constexpr auto kBinsPerZ = static_cast<float>(1 / IonizationHistory::kStep);
  return static_cast<int>(fminf(fmaxf(z_re * kBinsPerZ, 0), kLastBin));
}

// Deposits are summed as integers, so that the result does not depend on the order of the sums.
// An int32 then holds 2048 times the mean density, or as much gas moving at 256 km/s.
inline constexpr float kCountsPerParticle = 0x1p20F;
inline constexpr float kCountsPerKmS = 0x1p12F;

KSZTAU_HOST_DEVICE float DensityContrast(int32_t counts) {
  return static_cast<float>(counts) * (1 / kCountsPerParticle) - 1;
}

}  // namespace ksztau
