#pragma once

// The kernels that work on Fourier modes.

#include "core/sim/physics.h"
#include "core/sim/radial_table.h"
#include "core/sim/tensor/team.h"

namespace ksztau::kernel {

// The modes [ky, kx, kz] of some rows of ky, with kx ≥ 0.
struct Columns {
  int n_los;
  int n_side;
  int first_y;
  const float* k_los;  // In h/Mpc, by index of the transform.
  const float* k_side;

  KSZTAU_HOST_DEVICE int64_t At(int z, int x, int row) const {
    return (int64_t{row} * (n_side / 2 + 1) + x) * n_los + z;
  }
  KSZTAU_HOST_DEVICE float KSquared(int z, int x, int row) const {
    const float ky = k_side[first_y + row];
    return k_side[x] * k_side[x] + ky * ky + k_los[z] * k_los[z];
  }
};

// Solves ∇²φ = source for one mode, and writes φ, ∂φ/∂z, and so on.
struct Potential {
  Columns columns;
  int outputs;
  int64_t output_stride;
  Complex* phi;

  KSZTAU_HOST_DEVICE void Write(int z, int x, int row, Complex source) const {
    const int64_t at = columns.At(z, x, row);
    const float kz = IsNyquist(z, columns.n_los) ? 0 : columns.k_los[z];
    Complex mode = InverseLaplacian(columns.KSquared(z, x, row)) * source;
    for (int i = 0; i < outputs; ++i, mode = kz * TimesI(mode)) phi[i * output_stride + at] = mode;
  }
};

// The potential of the linear density at z = 0, at ±nz. It runs for nz up to n_los / 2.
struct DrawPotential {
  Potential potential;
  uint64_t seed;
  RadialTable::View amplitude;

  KSZTAU_HOST_DEVICE void operator()(int nz, int x, int row) const {
    const Columns& columns = potential.columns;
    const int y = columns.first_y + row;
    const bool nyquist = IsNyquist(x, columns.n_side) || IsNyquist(y, columns.n_side) ||
                         IsNyquist(nz, columns.n_los);
    const ModePair noise = WhiteNoiseModes(seed, x, Frequency(y, columns.n_side), nz);
    const float size = nyquist ? 0 : amplitude(columns.KSquared(nz, x, row));
    potential.Write(nz, x, row, size * noise.up);
    if (nz > 0) potential.Write(columns.n_los - nz, x, row, size * noise.down);
  }
};

struct SolvePoisson {
  Potential potential;
  float scale;
  const Complex* source;

  KSZTAU_HOST_DEVICE void operator()(int z, int x, int row) const {
    potential.Write(z, x, row, scale * source[potential.columns.At(z, x, row)]);
  }
};

// From δ_m to δ_z, in place.
struct ApplyBias {
  Columns columns;
  float scale;
  RadialTable::View bias;
  const float* inverse_window_los;
  const float* inverse_window_side;
  Complex* modes;

  KSZTAU_HOST_DEVICE void operator()(int z, int x, int row) const {
    const float inverse_window =
        inverse_window_side[x] * inverse_window_side[columns.first_y + row] * inverse_window_los[z];
    Complex& mode = modes[columns.At(z, x, row)];
    mode = scale * inverse_window * bias(columns.KSquared(z, x, row)) * mode;
  }
};

// to[column, row] = from[row, column]. The scratch keeps both reads and writes consecutive.
struct Transpose {
  static constexpr int kTile = 32;
  struct Scratch {
    Complex tile[kTile][kTile + 1];  // The extra one spreads a column over the memory banks.
  };

  int rows;
  int columns;
  const Complex* from;
  int64_t from_stride;
  Complex* to;
  int64_t to_stride;

  KSZTAU_HOST_DEVICE void operator()(Scratch& scratch, int tile_column, int tile_row,
                                     int /*unused*/) const {
    const int top = tile_row * kTile;
    const int left = tile_column * kTile;
    Together<kTile * kTile>([&](unsigned i) {
      const int row = top + static_cast<int>(i / kTile);
      const int column = left + static_cast<int>(i % kTile);
      scratch.tile[i / kTile][i % kTile] =
          row < rows && column < columns ? from[row * from_stride + column] : Complex{};
    });
    Together<kTile * kTile>([&](unsigned i) {
      const int row = top + static_cast<int>(i % kTile);
      const int column = left + static_cast<int>(i / kTile);
      if (row < rows && column < columns) {
        to[column * to_stride + row] = scratch.tile[i % kTile][i / kTile];
      }
    });
  }
};

// From the modes [z, ky, kx ≥ 0] of six real fields to all modes [pair, z, ky, kx] of three complex
// ones, each a field of the first three plus i times one of the rest. cuFFT transforms these in
// fewer passes than real fields, whose modes LibTorch would also copy first.
struct PairFields {
  static constexpr int kPairs = 3;
  // ∂ˣ∂ʸ of a field.
  struct Field {
    const Complex* modes;
    int x;
    int y;
  };

  int n_side;
  int planes;
  const float* k_side;
  Field fields[2 * kPairs];
  Complex* pairs;

  KSZTAU_HOST_DEVICE void operator()(int x, int y, int plane) const {
    // The Nyquist mode's derivative is not a real field on the grid, and counts as zero.
    const float kx = IsNyquist(x, n_side) ? 0 : k_side[x];
    const float ky = IsNyquist(y, n_side) ? 0 : k_side[y];
    Complex modes[2 * kPairs];
    for (int i = 0; i < 2 * kPairs; ++i) {
      modes[i] = fields[i].modes[(int64_t{plane} * n_side + y) * (n_side / 2 + 1) + x];
    }
    for (int i = 0; i < kPairs; ++i) {
      const Complex a = Derivative(fields[i], kx, ky, modes[i]);
      const Complex b = Derivative(fields[kPairs + i], kx, ky, modes[kPairs + i]);
      Complex* pair = pairs + (int64_t{i} * planes + plane) * n_side * n_side;
      pair[y * n_side + x] = a + TimesI(b);
      if (x == 0 || IsNyquist(x, n_side)) continue;
      pair[(y == 0 ? 0 : n_side - y) * n_side + n_side - x] = {.re = a.re + b.im,
                                                               .im = b.re - a.im};
    }
  }

  // Of the second order at most.
  KSZTAU_HOST_DEVICE static Complex Derivative(Field field, float kx, float ky, Complex mode) {
    for (int order = 0; order < 2; ++order) {
      if (order < field.x) mode = kx * TimesI(mode);
      if (order < field.y) mode = ky * TimesI(mode);
    }
    return mode;
  }
};

}  // namespace ksztau::kernel
