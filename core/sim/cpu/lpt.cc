#include "core/sim/cpu/lpt.h"

#include <algorithm>
#include <array>

#include "core/sim/cpu/columns.h"
#include "core/sim/cpu/plane_fft.h"
#include "core/sim/cpu/vectorised.h"

namespace ksztau {
namespace {

KSZTAU_VECTORISED void InvertLaplacian(float scale, float k_across_squared, const float* kz,
                                       Complex* modes, int n) {
#pragma omp simd
  for (int i = 0; i < n; ++i) {
    const float factor = scale * InverseLaplacian(k_across_squared + kz[i] * kz[i]);
    modes[i].re *= factor;
    modes[i].im *= factor;
  }
}

KSZTAU_VECTORISED void SourceRow(std::span<float* const> phi, float* source, int n) {
  const float* xx = phi[0];
  const float* yy = phi[1];
  const float* zz = phi[2];
  const float* xy = phi[3];
  const float* xz = phi[4];
  const float* yz = phi[5];
#pragma omp simd
  for (int i = 0; i < n; ++i) {
    source[i] = SecondOrderSource(xx[i], yy[i], zz[i], xy[i], xz[i], yz[i]);
  }
}

// Solves ∇²φ = scale · source, whose modes are in the column's first spare line, and fills the
// column's lines with φ, ∂φ/∂z, and so on.
void SolvePoisson(const Workspace& workspace, const Column& column, float scale) {
  const Axis& los = workspace.los();
  const int n = workspace.grid().n_los;
  Complex* modes = column.spare[0];
  InvertLaplacian(scale, workspace.KAcrossSquared(column.x_index, column.y_index), los.k.data(),
                  modes, n);
  los.fft.ToValues(modes, column.lines[0]);
  for (Complex* derivative : column.lines.subspan(1)) {
    Differentiate(los, modes, modes);
    los.fft.ToValues(modes, derivative);
  }
}

// Takes over the memory of `phi_zz`.
Cube SecondOrderSourceModes(Workspace& workspace, const Potential& first, Cube phi_zz) {
  const PlaneLayout& layout = workspace.layout();
  workspace.ParallelFor(workspace.grid().n_los, [&](int z, Scratch scratch) {
    const Plane source = workspace.NewPlane();
    const auto source_row = [&](int y) {
      return source.reals() + ptrdiff_t{y} * layout.row_stride;
    };
    const std::array<PlaneDerivative, 6> second_derivatives = {
        {{.plane = &first.phi[z], .x = 2},
         {.plane = &first.phi[z], .y = 2},
         {.plane = &phi_zz[z]},
         {.plane = &first.phi[z], .x = 1, .y = 1},
         {.plane = &first.phi_z[z], .x = 1},
         {.plane = &first.phi_z[z], .y = 1}}};
    ForEachRow(workspace, scratch, second_derivatives, [&](int y, std::span<float* const> rows) {
      SourceRow(rows, source_row(y), layout.n);
    });
    phi_zz[z] = PlaneToModes(workspace, scratch,
                             [&](int y, float* row) { std::copy_n(source_row(y), layout.n, row); });
  });
  return phi_zz;
}

}  // namespace

Potentials SolveSecondOrderLpt(Workspace& workspace, const DensityModes& density) {
  Potential first{.phi = workspace.NewCube(), .phi_z = workspace.NewCube()};
  Cube phi_zz = workspace.NewCube();
  TransformColumns(workspace, std::array{&first.phi, &first.phi_z, &phi_zz}, /*read_first=*/false,
                   [&](const Column& column) {
                     density(column.x_index, column.y_index, column.spare[0]);
                     SolvePoisson(workspace, column, 1);
                   });

  Potential second{.phi = SecondOrderSourceModes(workspace, first, std::move(phi_zz)),
                   .phi_z = workspace.NewCube()};
  const float per_cell = 1 / static_cast<float>(workspace.grid().Cells());
  TransformColumns(workspace, std::array{&second.phi, &second.phi_z}, /*read_first=*/true,
                   [&](const Column& column) {
                     workspace.los().fft.ToModes(column.lines[0], column.spare[0]);
                     SolvePoisson(workspace, column, per_cell);
                   });
  return {.first = std::move(first), .second = std::move(second)};
}

}  // namespace ksztau
