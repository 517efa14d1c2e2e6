// Writes δ_m at z̄ and then z_re to standard output, as float32 cubes, for zreion_package.py.
//
//   zreion_fields N BOX_MPC_H ZBAR ALPHA K0 B0

#include <cstdio>
#include <string>

#include "core/sim/cpu/particles.h"
#include "core/sim/cpu/zreion.h"
#include "core/sim/filters.h"
#include "tests/core/sim/fields.h"

namespace ksztau {
namespace {

void WriteFields(const Grid& grid, const Reionization& reionization) {
  const BoxSpec box{.grid = grid};
  const RadialTable amplitude = DensityAmplitude(grid, box.Power());
  Workspace workspace(grid, 1);
  const Deposits deposits = MoveAndDeposit(
      workspace, SolveSecondOrderLpt(workspace, GaussianField(workspace, amplitude, 1)),
      std::array{DisplacementCells(box, reionization.zbar)}, {});
  const Cube& density = deposits.densities[0];
  std::vector<float> delta_m(grid.Cells());
  std::vector<float> z_re =
      Values(workspace, RedshiftContrast(workspace, density, ReionizationBias(grid, reionization)));
  ForEachNode(grid, [&](int64_t i, int x, int y, int z) {
    delta_m[i] = DensityContrast(density[z].counts()[y * workspace.layout().row_stride + x]);
    z_re[i] = ReionizationRedshift(static_cast<float>(reionization.zbar), z_re[i]);
  });
  for (const auto* field : {&delta_m, &z_re}) {
    std::fwrite(field->data(), sizeof(float), field->size(), stdout);
  }
}

}  // namespace
}  // namespace ksztau

// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char** argv) {
  if (argc != 7) return 2;
  const int n = std::stoi(argv[1]);
  ksztau::WriteFields({n, n, std::stod(argv[2])}, {std::stod(argv[3]), std::stod(argv[4]),
                                                   std::stod(argv[5]), std::stod(argv[6])});
}
