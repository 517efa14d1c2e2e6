#include "core/sim/cpu/projection.h"

#include <gtest/gtest.h>

#include <cmath>

#include "tests/core/sim/fields.h"

namespace ksztau {
namespace {

constexpr double kAmplitude = 1e6;

// One plane holds a wave and the others nothing. Gives the largest difference from
// expected(x, y, cells per pixel, wave), in units of the amplitude, where x and y are the pixel's
// place in cells.
template <typename Expected>
double WorstError(const BoxSpec& box, int plane, int nx, int ny, const Expected& expected) {
  const int n = box.grid.n_side;
  const LightCone cone = MakeLightCone(box);
  const auto wave = [&](double x, double y) {
    return std::cos(2 * M_PI * (nx * x + ny * y) / n + 0.3);
  };
  Workspace workspace(box.grid, 2);
  const Cube counts = workspace.NewCube();
  ForEachNode(box.grid, [&](int64_t, int x, int y, int z) {
    counts[z].counts()[y * workspace.layout().row_stride + x] =
        z == plane ? static_cast<int>(kAmplitude * wave(x, y)) : 0;
  });
  const std::vector<float> map = Project(workspace, MakeSightlines(box, cone), counts,
                                         std::vector<float>(cone.Size(), 1 / kAmplitude));
  const double scale = cone.planes[plane].distance_mpc_h / box.cosmology.DistanceMpcH(box.z_far);
  const double centre = box.grid.CentreNode();
  double worst = 0;
  for (int y = 0; y < n; ++y) {
    for (int x = 0; x < n; ++x) {
      const double wanted =
          expected(centre + (x - centre) * scale, centre + (y - centre) * scale, scale, wave);
      worst = std::max(worst, std::abs(map[y * n + x] - wanted));
    }
  }
  return worst;
}

TEST(Projection, SkyIsFourierInterpolationUnderOneAngularCut) {
  for (const int n : {64, 75}) {
    const BoxSpec box{.grid = {n, n, 2000}, .geometry = Geometry::kSky, .cosmology = {}};
    for (const int plane : {3, 20, 45}) {
      for (const auto& [nx, ny] : {std::pair{0, 0}, {1, -3}, {17, 9}, {-22, 2}, {30, 5}}) {
        const auto expected = [&](double x, double y, double scale, const auto& wave) {
          return BandLimit(box, 2 * nx * scale / n) * BandLimit(box, 2 * ny * scale / n) *
                 wave(x, y);
        };
        // A wave within the roll-off rings for longer than the padding.
        EXPECT_LT(WorstError(box, plane, nx, ny, expected), nx == 30 ? 0.03 : 0.005)
            << n << " " << plane << " " << nx;
      }
    }
  }
}

TEST(Projection, PaperTakesTheNearestCell) {
  const BoxSpec box{.grid = {50, 50, 2000}, .geometry = Geometry::kPaper, .cosmology = {}};
  const auto nearest = [](double x, double y, double, const auto& wave) {
    return wave(std::round(x), std::round(y));
  };
  EXPECT_LT(WorstError(box, 10, 7, -3, nearest), 1e-5);
}

TEST(Projection, TheMarginsAreNotSeen) {
  const BoxSpec box{.grid = {50, 50, 2000}, .geometry = Geometry::kSky, .cosmology = {}};
  EXPECT_EQ(WorstError(box, 2, 7, -3, [](double, double, double, const auto&) { return 0; }), 0);
}

}  // namespace
}  // namespace ksztau
