#include "core/sim/cpu/initial_conditions.h"

#include <algorithm>
#include <array>

#include "core/base/numeric.h"
#include "core/sim/cpu/vectorised.h"

namespace ksztau {
namespace {

KSZTAU_VECTORISED void DrawColumn(uint64_t seed, int nx, int ny, float k_across_squared,
                                  const float* kz, RadialTable::View amplitude, Complex* modes,
                                  int n) {
  constexpr int kChunk = 64;
  const int count = CeilDiv(n, 2);  // Stops short of the Nyquist mode.
  std::array<Complex, kChunk> down;
  for (int first = 0; first < count; first += kChunk) {
    const int size = std::min(kChunk, count - first);
#pragma GCC ivdep
    for (int i = 0; i < size; ++i) {
      const int nz = first + i;
      const float scale = amplitude(k_across_squared + kz[nz] * kz[nz]);
      const ModePair noise = WhiteNoiseModes(seed, nx, ny, nz);
      modes[nz].re = scale * noise.up.re;
      modes[nz].im = scale * noise.up.im;
      down[i].re = scale * noise.down.re;
      down[i].im = scale * noise.down.im;
    }
    // Storing these backwards in the loop above would keep it from vectorising.
    for (int i = first == 0 ? 1 : 0; i < size; ++i) modes[n - first - i] = down[i];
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
