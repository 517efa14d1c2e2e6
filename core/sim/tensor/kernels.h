#pragma once

// The loops of the tensor simulator, each as the work of one element. They index memory and call
// physics.h, on the host or on a GPU alike. The first index of each varies fastest in memory.

#include <atomic>
#include <cstdint>
#include <variant>

#include "core/base/numeric.h"
#include "core/sim/motion.h"
#include "core/sim/physics.h"
#include "core/sim/radial_table.h"

namespace ksztau::kernel {

template <typename Integer>
KSZTAU_HOST_DEVICE void AtomicAdd(Integer* sum, Integer value) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Integer) == sizeof(int)) {
    atomicAdd(sum, value);
  } else {
    atomicAdd(reinterpret_cast<unsigned long long*>(sum), static_cast<unsigned long long>(value));
  }
#else
  std::atomic_ref(*sum).fetch_add(value, std::memory_order_relaxed);
#endif
}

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

// The linear density at z = 0.
struct DrawModes {
  Columns columns;
  uint64_t seed;
  RadialTable::View amplitude;
  Complex* modes;

  KSZTAU_HOST_DEVICE void operator()(int z, int x, int row) const {
    const int y = columns.first_y + row;
    const int nz = Frequency(z, columns.n_los);
    const bool nyquist =
        IsNyquist(x, columns.n_side) || IsNyquist(y, columns.n_side) || IsNyquist(z, columns.n_los);
    const ModePair noise = WhiteNoiseModes(seed, x, Frequency(y, columns.n_side), abs(nz));
    modes[columns.At(z, x, row)] =
        (nyquist ? 0 : amplitude(columns.KSquared(z, x, row))) * (nz < 0 ? noise.down : noise.up);
  }
};

// Solves ∇²φ = scale · source, and writes φ, ∂φ/∂z, and so on.
struct SolvePoisson {
  Columns columns;
  float scale;
  const Complex* source;
  int outputs;
  int64_t output_stride;
  Complex* phi;

  KSZTAU_HOST_DEVICE void operator()(int z, int x, int row) const {
    const int64_t at = columns.At(z, x, row);
    const float kz = IsNyquist(z, columns.n_los) ? 0 : columns.k_los[z];
    Complex mode = scale * InverseLaplacian(columns.KSquared(z, x, row)) * source[at];
    for (int i = 0; i < outputs; ++i, mode = kz * TimesI(mode)) phi[i * output_stride + at] = mode;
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

// The cells [z, y, x] of some planes. Fields of a slab are stacked: [field, z, y, x].
struct Slab {
  int n_side;
  int first_z;
  int planes;

  KSZTAU_HOST_DEVICE int64_t At(int x, int y, int plane) const {
    return (int64_t{plane} * n_side + y) * n_side + x;
  }
  KSZTAU_HOST_DEVICE Vector ThreeFields(const float* fields, int first, int64_t at) const {
    const int64_t stride = At(0, 0, planes);
    fields += first * stride + at;
    return {.x = fields[0], .y = fields[stride], .z = fields[2 * stride]};
  }
};

struct Source {
  Slab slab;
  const float* second_derivatives;  // xx, yy, zz, xy, xz, yz
  float* source;

  KSZTAU_HOST_DEVICE void operator()(int x, int y, int plane) const {
    const int64_t at = slab.At(x, y, plane);
    const auto [xx, yy, zz] = slab.ThreeFields(second_derivatives, 0, at);
    const auto [xy, xz, yz] = slab.ThreeFields(second_derivatives, 3, at);
    source[at] = SecondOrderSource(xx, yy, zz, xy, xz, yz);
  }
};

// The counts of the first `kept_planes` planes of the periodic box.
struct Counts {
  int n_los;
  int n_side;
  int kept_planes;
  int32_t* values;

  KSZTAU_HOST_DEVICE void Add(int x, int y, int z, Particle particle) const {
    const Nodes along_x = NodesOf(x, particle.dx, n_side);
    const Nodes along_y = NodesOf(y, particle.dy, n_side);
    const Nodes along_z = NodesOf(z, particle.dz, n_los);
    for (int k = 0; k < 3; ++k) {
      if (along_z.index[k] >= kept_planes) continue;
      for (int j = 0; j < 3; ++j) {
        int32_t* row = values + (int64_t{along_z.index[k]} * n_side + along_y.index[j]) * n_side;
        const float share = along_z.share[k] * along_y.share[j];
        for (int i = 0; i < 3; ++i) {
          AtomicAdd(row + along_x.index[i],
                    static_cast<int32_t>(rintf(particle.counts * along_x.share[i] * share)));
        }
      }
    }
  }

  struct Nodes {
    int index[3];
    float share[3];
  };
  KSZTAU_HOST_DEVICE static Nodes NodesOf(int start, float displacement_cells, int n) {
    const Cloud cloud = TriangularCloud(displacement_cells);
    int middle = start + cloud.middle;
    if (middle < 0 || middle >= n) middle = Wrap(middle, n);  // Division is slow, and rarely due.
    return {.index = {(middle == 0 ? n : middle) - 1, middle, middle == n - 1 ? 0 : middle + 1},
            .share = {cloud.below, cloud.at, cloud.above}};
  }
};

struct DepositMass {
  Slab slab;
  const float* gradients;  // ∇φ₁, then ∇φ₂.
  Motion snapshot;
  Counts density;

  KSZTAU_HOST_DEVICE void operator()(int x, int y, int plane) const {
    const int64_t at = slab.At(x, y, plane);
    density.Add(
        x, y, slab.first_z + plane,
        MassAt(snapshot, slab.ThreeFields(gradients, 0, at), slab.ThreeFields(gradients, 3, at)));
  }
};

struct DepositMomentum {
  Slab slab;
  const float* gradients;
  const ConeMotion* motions;
  Counts momentum;

  KSZTAU_HOST_DEVICE void operator()(int x, int y, int plane) const {
    const int64_t at = slab.At(x, y, plane);
    const int z = slab.first_z + plane;
    momentum.Add(x, y, z,
                 MomentumOnCone(motions[z], x, y, slab.ThreeFields(gradients, 0, at),
                                slab.ThreeFields(gradients, 3, at)));
  }
};

struct Contrast {
  Slab slab;
  const int32_t* density;  // The whole box.
  float* delta_m;

  KSZTAU_HOST_DEVICE void operator()(int x, int y, int plane) const {
    delta_m[slab.At(x, y, plane)] = DensityContrast(density[slab.At(x, y, slab.first_z + plane)]);
  }
};

// Tallies each cell, and on the light cone replaces its density with its electrons' momentum.
struct Ionize {
  // Rows take turns among so many tallies, so that few threads wait for one bin.
  static constexpr int kTallies = 32;

  Slab slab;
  float zbar;
  const float* delta_z;
  int cone_planes;
  const float* plane_redshifts;
  const int32_t* momentum;
  int32_t* density;
  int64_t* tallies;  // [tally, bin, cells and mass]

  KSZTAU_HOST_DEVICE void operator()(int x, int y, int plane) const {
    const int z = slab.first_z + plane;
    const int64_t cell = slab.At(x, y, z);
    const float z_re = ReionizationRedshift(zbar, delta_z[slab.At(x, y, plane)]);
    int64_t* bin = tallies + 2 * (y % kTallies * IonizationHistory::kSamples + HistoryBin(z_re));
    AtomicAdd<int64_t>(bin, 1);
    AtomicAdd<int64_t>(bin + 1, density[cell]);
    if (z < cone_planes) density[cell] = IsIonized(z_re, plane_redshifts[z]) ? momentum[cell] : 0;
  }
};

// The sum over planes at one of the Sightlines' samples. Every array starts at the first visible
// plane.
struct SumPlanes {
  int n_side;
  int planes;
  int samples;
  int taps;
  const int* first_cells;    // [plane, sample]
  const float* tap_weights;  // [plane, sample, tap]
  const float* plane_weights;
  const int32_t* counts;
  float* image;

  KSZTAU_HOST_DEVICE void operator()(int sample_x, int sample_y, int /*unused*/) const {
    float sum = 0;
    for (int z = 0; z < planes; ++z) {
      const int64_t along_x = int64_t{z} * samples + sample_x;
      const int64_t along_y = int64_t{z} * samples + sample_y;
      float plane_sum = 0;
      for (int j = 0; j < taps; ++j) {
        const int32_t* row = counts + (int64_t{z} * n_side + Cell(along_y, j)) * n_side;
        float row_sum = 0;
        for (int i = 0; i < taps; ++i) {
          row_sum += tap_weights[along_x * taps + i] * static_cast<float>(row[Cell(along_x, i)]);
        }
        plane_sum += tap_weights[along_y * taps + j] * row_sum;
      }
      sum += plane_weights[z] * plane_sum;
    }
    image[int64_t{sample_y} * samples + sample_x] = sum;
  }

  KSZTAU_HOST_DEVICE int Cell(int64_t sample, int tap) const {
    const int cell = first_cells[sample] + tap;
    return cell < n_side ? cell : cell - n_side;
  }
};

using Any = std::variant<DrawModes, SolvePoisson, ApplyBias, Source, DepositMass, DepositMomentum,
                         Contrast, Ionize, SumPlanes>;

}  // namespace ksztau::kernel
