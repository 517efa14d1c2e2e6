#include "core/sim/cpu/zreion.h"

#include <array>

#include "core/sim/cpu/columns.h"
#include "core/sim/cpu/plane_fft.h"
#include "core/sim/cpu/prefetch.h"
#include "core/sim/cpu/vectorised.h"
#include "core/sim/filters.h"

namespace ksztau {
namespace {

// Cells and counts of mass whose z_re lies between two samples of the history.
using Bin = int64_t __attribute__((vector_size(16)));

struct SquaredContrasts {
  double density = 0;
  double redshift = 0;
};

KSZTAU_VECTORISED void DensityContrastRow(const int32_t* counts, float* contrast, int n) {
#pragma omp simd
  for (int i = 0; i < n; ++i) contrast[i] = DensityContrast(counts[i]);
}

KSZTAU_VECTORISED void ApplyBias(RadialTable::View bias, float scale, float k_across_squared,
                                 const float* kz, const float* inverse_window, Complex* modes,
                                 int n) {
#pragma GCC ivdep
  for (int i = 0; i < n; ++i) {
    const float factor = scale * inverse_window[i] * bias(k_across_squared + kz[i] * kz[i]);
    modes[i].re *= factor;
    modes[i].im *= factor;
  }
}

// `bin_of` is scratch.
KSZTAU_VECTORISED void TallyRow(float zbar, const float* delta_z, const int32_t* density,
                                int* bin_of, int n, Bin* bins, SquaredContrasts& squares) {
  float density_squares = 0;
  float redshift_squares = 0;
#pragma omp simd reduction(+ : density_squares, redshift_squares)
  for (int i = 0; i < n; ++i) {
    const float delta_m = DensityContrast(density[i]);
    density_squares += delta_m * delta_m;
    redshift_squares += delta_z[i] * delta_z[i];
    bin_of[i] = HistoryBin(ReionizationRedshift(zbar, delta_z[i]));
  }
  for (int i = 0; i < n; ++i) bins[bin_of[i]] += Bin{1, density[i]};
  squares.density += density_squares;
  squares.redshift += redshift_squares;
}

KSZTAU_VECTORISED void KeepIonized(float zbar, float z, const float* delta_z,
                                   const int32_t* momentum, int32_t* kept, int n) {
#pragma omp simd
  for (int i = 0; i < n; ++i) {
    kept[i] = momentum[i] & (IsIonized(ReionizationRedshift(zbar, delta_z[i]), z) ? -1 : 0);
  }
}

}  // namespace

Cube RedshiftContrast(Workspace& workspace, const Cube& density, const RadialTable& bias) {
  const Grid& grid = workspace.grid();
  const ptrdiff_t stride = workspace.layout().row_stride;
  Cube contrast(grid.n_los);
  workspace.ParallelFor(grid.n_los, [&](int z, Scratch scratch) {
    contrast[z] = PlaneToModes(workspace, scratch, [&](int y, float* row) {
      Prefetch(density[z].counts() + (y + 1) * stride, grid.n_side);
      DensityContrastRow(density[z].counts() + y * stride, row, grid.n_side);
    });
  });

  const std::vector<float> across = InverseDepositWindow(grid.n_side);
  const std::vector<float> along = InverseDepositWindow(grid.n_los);
  const float per_cell = 1 / static_cast<float>(grid.Cells());
  const Axis& los = workspace.los();
  TransformColumns(
      workspace, std::array{&contrast}, /*read_first=*/true, [&](const Column& column) {
        const auto [x, y, lines, spare] = column;
        los.fft.ToModes(lines[0], spare[0]);
        ApplyBias(bias.view(), per_cell * across[x] * across[y], workspace.KAcrossSquared(x, y),
                  los.k.data(), along.data(), spare[0], grid.n_los);
        los.fft.ToValues(spare[0], lines[0]);
      });
  return contrast;
}

CellTally Ionize(Workspace& workspace, const Cube& redshift_contrast, float zbar,
                 const LightCone& cone, const Cube& momentum, Cube& density) {
  const Grid& grid = workspace.grid();
  const int n = grid.n_side;
  const ptrdiff_t stride = workspace.layout().row_stride;
  std::vector bins(workspace.threads(), std::vector<Bin>(IonizationHistory::kSamples));
  // By plane, so that the order of the floating-point sum does not depend on the threads.
  std::vector<SquaredContrasts> squares(grid.n_los);
  workspace.ParallelFor(grid.n_los, [&](int z, Scratch scratch) {
    std::vector<int> bin_of(n);
    SquaredContrasts plane_squares;
    ForEachRow(workspace, scratch, std::array{PlaneDerivative{.plane = &redshift_contrast[z]}},
               [&](int y, std::span<float* const> rows) {
                 int32_t* counts = density[z].counts() + y * stride;
                 Prefetch(counts + stride, n);
                 TallyRow(zbar, rows[0], counts, bin_of.data(), n, bins[scratch.thread].data(),
                          plane_squares);
                 if (!cone.IsVisible(z)) return;
                 Prefetch(momentum[z].counts() + (y + 1) * stride, n);
                 KeepIonized(zbar, static_cast<float>(cone.planes[z].z), rows[0],
                             momentum[z].counts() + y * stride, counts, n);
               });
    squares[z] = plane_squares;
  });

  CellTally tally;
  for (const std::vector<Bin>& own : bins) {
    for (size_t i = 0; i < own.size(); ++i) {
      tally.cells[i] += own[i][0];
      tally.mass[i] += own[i][1];
    }
  }
  for (const SquaredContrasts& plane : squares) {
    tally.density_squares += plane.density;
    tally.redshift_squares += plane.redshift;
  }
  return tally;
}

}  // namespace ksztau
