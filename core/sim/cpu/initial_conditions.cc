#include "core/sim/cpu/initial_conditions.h"

#include <algorithm>

#include "core/sim/cpu/vectorised.h"

namespace ksztau {
namespace {

KSZTAU_VECTORISED void DrawColumn(uint64_t seed, int nx, int ny, float k_across_squared,
                                  const float* kz, RadialTable::View amplitude, Complex* modes,
                                  int n) {
#pragma GCC ivdep
  for (int i = 0; i < n; ++i) {
    const float scale = amplitude(k_across_squared + kz[i] * kz[i]);
    const Complex noise = WhiteNoiseMode(seed, nx, ny, Frequency(i, n));
    modes[i].re = scale * noise.re;
    modes[i].im = scale * noise.im;
  }
}

}  // namespace

DensityModes GaussianField(const Workspace& workspace, const RadialTable& amplitude,
                           uint64_t seed) {
  return [&workspace, &amplitude, seed](int x, int y, Complex* modes) {
    const Grid& grid = workspace.grid();
    if (IsNyquist(x, grid.n_side) || IsNyquist(y, grid.n_side)) {
      std::fill_n(modes, grid.n_los, Complex{});
      return;
    }
    DrawColumn(seed, x, Frequency(y, grid.n_side), workspace.KAcrossSquared(x, y),
               workspace.los().k.data(), amplitude.view(), modes, grid.n_los);
    if (grid.n_los % 2 == 0) modes[grid.n_los / 2] = {};
  };
}

}  // namespace ksztau
