#include "core/sim/cpu/zreion.h"

#include <array>
#include <cmath>

#include "core/sim/cpu/columns.h"
#include "core/sim/cpu/plane_fft.h"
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

[[gnu::always_inline]] inline float DensityContrast(int32_t counts) {
  return static_cast<float>(counts) * (1 / kCountsPerParticle) - 1;
}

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
  constexpr auto kLastBin = static_cast<float>(IonizationHistory::kSamples - 1);
  constexpr auto kBinsPerZ = static_cast<float>(1 / IonizationHistory::kStep);
  float density_squares = 0;
  float redshift_squares = 0;
#pragma omp simd reduction(+ : density_squares, redshift_squares)
  for (int i = 0; i < n; ++i) {
    const float delta_m = DensityContrast(density[i]);
    density_squares += delta_m * delta_m;
    redshift_squares += delta_z[i] * delta_z[i];
    const float position = ReionizationRedshift(zbar, delta_z[i]) * kBinsPerZ;
    bin_of[i] = static_cast<int>(fminf(fmaxf(position, 0), kLastBin));
  }
  for (int i = 0; i < n; ++i) bins[bin_of[i]] += Bin{1, density[i]};
  squares.density += density_squares;
  squares.redshift += redshift_squares;
}

KSZTAU_VECTORISED void ClearNeutral(float zbar, float z, const float* delta_z, int32_t* momentum,
                                    int n) {
#pragma omp simd
  for (int i = 0; i < n; ++i) {
    momentum[i] &= IsIonized(ReionizationRedshift(zbar, delta_z[i]), z) ? -1 : 0;
  }
}

std::vector<float> InverseWindow(int n) {
  std::vector<float> inverse(n);
  for (int i = 0; i < n; ++i) inverse[i] = static_cast<float>(1 / DepositWindow(i, n));
  return inverse;
}

IonizationHistory Accumulate(const std::vector<std::vector<Bin>>& bins_by_thread) {
  std::vector<Bin> ionized(IonizationHistory::kSamples);
  Bin total{};
  for (int i = IonizationHistory::kSamples - 1; i >= 0; --i) {
    for (const std::vector<Bin>& bins : bins_by_thread) total += bins[i];
    ionized[i] = total;
  }
  IonizationHistory history;
  for (const Bin& bin : ionized) {
    history.by_volume.push_back(static_cast<double>(bin[0]) / static_cast<double>(total[0]));
    history.by_mass.push_back(static_cast<double>(bin[1]) / static_cast<double>(total[1]));
  }
  return history;
}

}  // namespace

Cube RedshiftContrast(Workspace& workspace, const Cube& density, const Reionization& reionization) {
  const Grid& grid = workspace.grid();
  const ptrdiff_t stride = workspace.layout().row_stride;
  Cube contrast(grid.n_los);
  workspace.ParallelFor(grid.n_los, [&](int z, Scratch scratch) {
    contrast[z] = PlaneToModes(workspace, scratch, [&](int y, float* row) {
      DensityContrastRow(density[z].counts() + y * stride, row, grid.n_side);
    });
  });

  const RadialTable bias = ReionizationBias(grid, reionization);
  const std::vector<float> across = InverseWindow(grid.n_side);
  const std::vector<float> along = InverseWindow(grid.n_los);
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

IonizationSummary Ionize(Workspace& workspace, const Cube& redshift_contrast, double zbar,
                         const LightCone& cone, Deposits& deposits) {
  const Grid& grid = workspace.grid();
  const int n = grid.n_side;
  const ptrdiff_t stride = workspace.layout().row_stride;
  const auto mean_z = static_cast<float>(zbar);
  std::vector bins(workspace.threads(), std::vector<Bin>(IonizationHistory::kSamples));
  // By plane, so that the order of the floating-point sum does not depend on the threads.
  std::vector<SquaredContrasts> squares(grid.n_los);
  workspace.ParallelFor(grid.n_los, [&](int z, Scratch scratch) {
    std::vector<int> bin_of(n);
    SquaredContrasts plane_squares;
    ForEachRow(workspace, scratch, std::array{PlaneDerivative{.plane = &redshift_contrast[z]}},
               [&](int y, std::span<float* const> rows) {
                 TallyRow(mean_z, rows[0], deposits.density[z].counts() + y * stride, bin_of.data(),
                          n, bins[scratch.thread].data(), plane_squares);
                 if (!cone.IsVisible(z)) return;
                 ClearNeutral(mean_z, static_cast<float>(cone.planes[z].z), rows[0],
                              deposits.momentum[z].counts() + y * stride, n);
               });
    squares[z] = plane_squares;
  });

  SquaredContrasts total;
  for (const SquaredContrasts& plane : squares) {
    total.density += plane.density;
    total.redshift += plane.redshift;
  }
  const auto cells = static_cast<double>(grid.Cells());
  return {.history = Accumulate(bins),
          .density_std = std::sqrt(total.density / cells),
          .zre_std = (1 + zbar) * std::sqrt(total.redshift / cells)};
}

}  // namespace ksztau
