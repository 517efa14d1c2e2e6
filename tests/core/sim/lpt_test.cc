#include "core/sim/cpu/lpt.h"

#include <gtest/gtest.h>

#include <cmath>

#include "core/base/numeric.h"
#include "tests/core/sim/fields.h"

namespace ksztau {
namespace {

using Vector = std::array<double, 3>;  // x, y, z

// δ = amplitude · cos(k·q), with nx > 0.
struct Wave {
  int nx, ny, nz;
  double amplitude;

  Vector K(const Grid& grid) const {
    return {2 * M_PI * nx / grid.SideMpcH(), 2 * M_PI * ny / grid.SideMpcH(),
            2 * M_PI * nz / grid.box_mpc_h};
  }
};

double Dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Potentials Solve(Workspace& workspace, const std::vector<Wave>& waves) {
  const Grid& grid = workspace.grid();
  return SolveSecondOrderLpt(workspace, [&](int x, int y, Complex* modes) {
    std::fill_n(modes, grid.n_los, Complex{});
    for (const Wave& wave : waves) {
      if (x == wave.nx && y == Wrap(wave.ny, grid.n_side)) {
        modes[Wrap(wave.nz, grid.n_los)].re = static_cast<float>(wave.amplitude / 2);
      }
    }
  });
}

// Expects ∇²φ = Σ waves, whose solution has the gradient Σ amplitude · k sin(k·q)/k².
void ExpectGradientOf(const std::vector<Wave>& waves, Workspace& workspace,
                      const Potential& potential) {
  const Grid& grid = workspace.grid();
  const std::array gradient = {Values(workspace, potential.phi, 1, 0),
                               Values(workspace, potential.phi, 0, 1),
                               Values(workspace, potential.phi_z)};
  double worst = 0;
  ForEachNode(grid, [&](int64_t i, int x, int y, int z) {
    for (int axis = 0; axis < 3; ++axis) {
      double expected = 0;
      for (const Wave& wave : waves) {
        const Vector k = wave.K(grid);
        const double phase = Dot(k, {1.0 * x, 1.0 * y, 1.0 * z}) * grid.CellMpcH();
        expected += wave.amplitude * k[axis] * std::sin(phase) / Dot(k, k);
      }
      worst = std::max(worst, std::abs(gradient[axis][i] - expected));
    }
  });
  EXPECT_LT(worst, 2e-5);
}

class LptTest : public testing::TestWithParam<Grid> {};

TEST_P(LptTest, OneWaveHasNoSecondOrder) {
  Workspace workspace(GetParam(), 2);
  const Wave wave{1, -2, 3, 0.8};
  const Potentials potentials = Solve(workspace, {wave});
  ExpectGradientOf({wave}, workspace, potentials.first);
  ExpectGradientOf({}, workspace, potentials.second);
}

// The source is A B sin²θ cos(a·q) cos(b·q), where θ is the angle between the waves.
TEST_P(LptTest, TwoWavesCoupleAtTheirSumAndDifference) {
  Workspace workspace(GetParam(), 2);
  const Wave a{2, 1, -1, 0.8};
  const Wave b{1, -2, 3, 0.5};
  const Vector ka = a.K(GetParam());
  const Vector kb = b.K(GetParam());
  const double half =
      a.amplitude * b.amplitude * (1 - std::pow(Dot(ka, kb), 2) / Dot(ka, ka) / Dot(kb, kb)) / 2;
  const Potentials potentials = Solve(workspace, {a, b});
  ExpectGradientOf({a, b}, workspace, potentials.first);
  ExpectGradientOf({{3, -1, 2, half}, {1, 3, -4, half}}, workspace, potentials.second);
}

INSTANTIATE_TEST_SUITE_P(Grids, LptTest,
                         testing::Values(Grid{16, 16, 100}, Grid{21, 21, 100}, Grid{50, 18, 100}),
                         [](const auto& test) { return std::to_string(test.param.n_los); });

}  // namespace
}  // namespace ksztau
