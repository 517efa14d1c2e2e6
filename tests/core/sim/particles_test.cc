#include "core/sim/cpu/particles.h"

#include <gtest/gtest.h>

#include <cmath>

#include "core/base/numeric.h"
#include "core/sim/filters.h"
#include "tests/core/sim/fields.h"

namespace ksztau {
namespace {

double Triangle(double distance) {
  const double d = std::abs(distance);
  return d < 0.5 ? 0.75 - d * d : std::pow(std::max(0.0, 1.5 - d), 2) / 2;
}

// The plainest deposit there can be, in double precision. Positions are in cells.
void AddCloud(const Grid& grid, std::array<double, 3> at, double value,
              std::vector<double>& field) {
  for (int i = 0; i < 27; ++i) {
    const int x = static_cast<int>(std::lround(at[0])) + i % 3 - 1;
    const int y = static_cast<int>(std::lround(at[1])) + i / 3 % 3 - 1;
    const int z = static_cast<int>(std::lround(at[2])) + i / 9 - 1;
    field[(Wrap(z, grid.n_los) * grid.n_side + Wrap(y, grid.n_side)) * grid.n_side +
          Wrap(x, grid.n_side)] +=
        value * Triangle(x - at[0]) * Triangle(y - at[1]) * Triangle(z - at[2]);
  }
}

class ParticlesTest : public testing::TestWithParam<Geometry> {};

TEST_P(ParticlesTest, DepositsMatchAPlainLoop) {
  // A σ8 of 40 moves particles by several of these large cells, and makes the second order matter.
  const BoxSpec box{.grid = {45, 19, 2000}, .geometry = GetParam(), .cosmology = {}};
  const Grid& grid = box.grid;
  const LightCone cone = MakeLightCone(box);
  const Growth snapshot = box.cosmology.Displacement(8);
  const RadialTable amplitude = DensityAmplitude(grid, LinearPower::Planck2018(40));
  Workspace workspace(grid, 3);
  Potentials potentials = SolveSecondOrderLpt(workspace, GaussianField(workspace, amplitude, 1));
  const auto gradient = [&](const Potential& p) {
    return std::array{Values(workspace, p.phi, 1, 0), Values(workspace, p.phi, 0, 1),
                      Values(workspace, p.phi_z)};
  };
  const auto first = gradient(potentials.first);
  const auto second = gradient(potentials.second);

  std::vector<double> density(grid.Cells());
  std::vector<double> momentum(grid.Cells());
  double furthest = 0;
  ForEachNode(grid, [&](int64_t i, int x, int y, int z) {
    const auto along = [&](Growth g, int axis) {
      return -g.first * first[axis][i] + g.second * second[axis][i];
    };
    const auto position = [&](Growth g) {
      const double cell = grid.CellMpcH();
      return std::array{x + 0.5 + along(g, 0) / cell, y + 0.5 + along(g, 1) / cell,
                        z + 0.5 + along(g, 2) / cell};
    };
    AddCloud(grid, position(snapshot), 1, density);
    furthest = std::max(furthest, std::abs(position(snapshot)[2] - z));
    if (z >= cone.Size()) return;
    const ConePlane& plane = cone.planes[z];
    const std::array at = position(box.cosmology.Displacement(plane.z));
    const Growth velocity_km_s = box.cosmology.VelocityKmS(plane.z);
    double velocity = along(velocity_km_s, 2);
    for (int axis = 0; axis < 2 && GetParam() == Geometry::kSky; ++axis) {
      velocity += along(velocity_km_s, axis) * (at[axis] - grid.CentreNode()) * grid.CellMpcH() /
                  plane.distance_mpc_h;
    }
    AddCloud(grid, at, velocity, momentum);
  });
  ASSERT_GT(furthest, 2.5);

  const Deposits deposits =
      MoveAndDeposit(workspace, std::move(potentials), std::array{DisplacementCells(box, 8)},
                     ConeMotions(box, cone));
  double mass = 0;
  double density_error = 0;
  double momentum_error = 0;
  ForEachNode(grid, [&](int64_t i, int x, int y, int z) {
    const int at = y * workspace.layout().row_stride + x;
    const double found =
        static_cast<double>(deposits.densities[0][z].counts()[at]) / kCountsPerParticle;
    mass += found;
    density_error = std::max(density_error, std::abs(found - density[i]));
    momentum_error =
        std::max(momentum_error,
                 std::abs(static_cast<double>(deposits.momentum[z].counts()[at]) / kCountsPerKmS -
                          momentum[i]));
  });
  EXPECT_NEAR(mass / static_cast<double>(grid.Cells()), 1, 1e-6);
  EXPECT_LT(density_error, 1e-4);
  EXPECT_LT(momentum_error, 0.2);  // km/s, of thousands.
}

INSTANTIATE_TEST_SUITE_P(Geometries, ParticlesTest,
                         testing::Values(Geometry::kSky, Geometry::kPaper), [](const auto& test) {
                           return test.param == Geometry::kSky ? "sky" : "paper";
                         });

}  // namespace
}  // namespace ksztau
