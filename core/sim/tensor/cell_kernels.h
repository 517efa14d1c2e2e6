#pragma once

// The kernels that work on cells in real space.

#include "core/sim/motion.h"
#include "core/sim/physics.h"
#include "core/sim/tensor/team.h"

namespace ksztau::kernel {

// The cells [z, y, x] of some planes.
struct Slab {
  int n_side;
  int first_z;
  int planes;

  KSZTAU_HOST_DEVICE int64_t At(int x, int y, int plane) const {
    return (int64_t{plane} * n_side + y) * n_side + x;
  }

  struct SixValues {
    Vector first, second;
  };
  // Of the fields that PairFields put together.
  KSZTAU_HOST_DEVICE SixValues Unpair(const Complex* pairs, int64_t at) const {
    const int64_t stride = At(0, 0, planes);
    const Complex x = pairs[at];
    const Complex y = pairs[stride + at];
    const Complex z = pairs[2 * stride + at];
    return {.first = {.x = x.re, .y = y.re, .z = z.re},
            .second = {.x = x.im, .y = y.im, .z = z.im}};
  }
};

struct Source {
  Slab slab;
  const Complex* second_derivatives;  // xx, yy, zz, then xy, xz, yz
  float* source;

  KSZTAU_HOST_DEVICE void operator()(int x, int y, int plane) const {
    const int64_t at = slab.At(x, y, plane);
    const auto [pure, mixed] = slab.Unpair(second_derivatives, at);
    source[at] = SecondOrderSource(pure.x, pure.y, pure.z, mixed.x, mixed.y, mixed.z);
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

// Tallies each cell, and on the light cone replaces its density with its electrons' momentum. A
// tile is a run of cells in one plane.
struct Ionize {
  static constexpr int kTile = 1 << 14;
  // The bins around zbar hold nearly every cell, and are summed in the scratch first.
  static constexpr int kNearBins = 1024;
  // The mass is in two halves, since shared memory adds only 32 bits quickly.
  static constexpr int kHalfBits = 16;
  struct Scratch {
    int32_t cells[kNearBins];
    int32_t mass_high[kNearBins];
    int32_t mass_low[kNearBins];
  };
  // Tiles take turns among so many tallies, so that few threads wait for one bin.
  static constexpr int kTallies = 32;

  Slab slab;
  float zbar;
  const float* delta_z;
  int cone_planes;
  const float* plane_redshifts;
  const int32_t* momentum;
  int32_t* density;
  int64_t* tallies;  // [tally, bin, cells and mass]

  KSZTAU_HOST_DEVICE void operator()(Scratch& near, int tile, int plane, int /*unused*/) const {
    const int z = slab.first_z + plane;
    const int first_bin = HistoryBin(zbar) - kNearBins / 2;
    const auto tally = [&](int bin, int64_t cells, int64_t mass) {
      int64_t* sums = tallies + int64_t{2} * (tile % kTallies * IonizationHistory::kSamples + bin);
      AtomicAdd(sums, cells);
      AtomicAdd(sums + 1, mass);
    };
    Together<kNearBins>([&](int i) { near.cells[i] = near.mass_high[i] = near.mass_low[i] = 0; });
    Together<kTile>([&](int i) {
      const int in_plane = tile * kTile + i;
      if (in_plane >= slab.n_side * slab.n_side) return;
      const int64_t cell = slab.At(in_plane, 0, z);
      const int32_t mass = density[cell];
      const int32_t gas_momentum = z < cone_planes ? momentum[cell] : 0;
      const float z_re = ReionizationRedshift(zbar, delta_z[slab.At(in_plane, 0, plane)]);
      if (z < cone_planes) density[cell] = IsIonized(z_re, plane_redshifts[z]) ? gas_momentum : 0;
      const int bin = HistoryBin(z_re) - first_bin;
      if (bin < 0 || bin >= kNearBins) return tally(first_bin + bin, 1, mass);
      AddInScratch(near.cells[bin], 1);
      AddInScratch(near.mass_high[bin], mass >> kHalfBits);
      AddInScratch(near.mass_low[bin], mass & ((1 << kHalfBits) - 1));
    });
    Together<kNearBins>([&](int i) {
      if (near.cells[i] == 0) return;
      tally(first_bin + i, near.cells[i],
            int64_t{near.mass_high[i]} * (1 << kHalfBits) + near.mass_low[i]);
    });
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

}  // namespace ksztau::kernel
