#include "core/sim/cpu/initial_conditions.h"

#include <gtest/gtest.h>

#include <cmath>

#include "core/sim/filters.h"

namespace ksztau {
namespace {

const LinearPower& Power() {
  static const LinearPower kPower = LinearPower::Planck2018(0.812);
  return kPower;
}

class Field {
 public:
  explicit Field(Grid grid, uint64_t seed = 3)
      : workspace_(grid, 1),
        amplitude_(DensityAmplitude(grid, Power())),
        draw_(GaussianField(workspace_, amplitude_, seed)) {}

  std::vector<Complex> Column(int nx, int ny) const {
    const Grid& grid = workspace_.grid();
    std::vector<Complex> modes(grid.n_los);
    draw_(nx, (ny + grid.n_side) % grid.n_side, modes.data());
    return modes;
  }

  // The mean of V|δ|²/P(k) over the modes with first ≤ nx ≤ last, off the Nyquist planes.
  double PowerRatio(int first, int last) const {
    const Grid& grid = workspace_.grid();
    double sum = 0;
    int count = 0;
    for (int nx = first; nx <= last; ++nx) {
      for (int ny = 1; 2 * ny < grid.n_side; ++ny) {
        const std::vector<Complex> modes = Column(nx, ny);
        for (int z = 0; z < grid.n_los; ++z) {
          if (IsNyquist(z, grid.n_los)) continue;
          const double k = 2 * M_PI *
                           std::hypot(nx / grid.SideMpcH(), ny / grid.SideMpcH(),
                                      Frequency(z, grid.n_los) / grid.box_mpc_h);
          sum += grid.VolumeMpcH3() * (modes[z].re * modes[z].re + modes[z].im * modes[z].im) /
                 Power()(k);
          ++count;
        }
      }
    }
    return sum / count;
  }

 private:
  Workspace workspace_;
  RadialTable amplitude_;
  DensityModes draw_;
};

TEST(GaussianField, HasTheSpectrumOnAnyGrid) {
  for (const Grid grid :
       {Grid{100, 100, 2000}, Grid{101, 101, 2000}, Grid{96, 96, 2000}, Grid{300, 64, 2000}}) {
    EXPECT_NEAR(Field(grid).PowerRatio(1, 30), 1, 0.01) << grid.n_los;
  }
}

TEST(GaussianField, HasTheSamePowerOnItsHermitianPlane) {
  EXPECT_NEAR(Field({256, 256, 2000}).PowerRatio(0, 0), 1, 0.02);
}

TEST(GaussianField, IsReal) {
  const Field field({33, 33, 2000});
  for (const int ny : {0, 1, 7}) {
    const std::vector<Complex> modes = field.Column(0, ny);
    const std::vector<Complex> opposite = field.Column(0, -ny);
    for (int z = 0; z < 33; ++z) {
      EXPECT_NEAR(modes[z].re, opposite[(33 - z) % 33].re, 1e-8);
      EXPECT_NEAR(modes[z].im, -opposite[(33 - z) % 33].im, 1e-8);
    }
  }
}

TEST(GaussianField, HasNoMeanAndNoNyquistModes) {
  const Field field({32, 32, 2000});
  for (const Complex mode : {field.Column(0, 0)[0], field.Column(3, 2)[16], field.Column(16, 2)[1],
                             field.Column(3, 16)[1]}) {
    EXPECT_EQ(std::hypot(mode.re, mode.im), 0);
  }
}

TEST(GaussianField, AFinerGridKeepsTheCoarserOnesModes) {
  const std::vector<Complex> coarse = Field({32, 32, 2000}).Column(3, -5);
  const std::vector<Complex> fine = Field({80, 80, 2000}).Column(3, -5);
  for (int nz = -15; nz <= 15; ++nz) {
    ASSERT_NE(coarse[(nz + 32) % 32].re, 0);
    EXPECT_NEAR(coarse[(nz + 32) % 32].re, fine[(nz + 80) % 80].re, 1e-8);
    EXPECT_NEAR(coarse[(nz + 32) % 32].im, fine[(nz + 80) % 80].im, 1e-8);
  }
}

}  // namespace
}  // namespace ksztau
