// Times one map beside FFTW's best 3-D transform of the same grid, on the same threads.
//
//   simulator_bench THREADS N...

#include <fftw3.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <string>

#include "core/base/timing.h"
#include "core/sim/cpu/simulator.h"

namespace ksztau {
namespace {

double MapSeconds(const Grid& grid, int threads) {
  CpuSimulator simulator({.grid = grid, .geometry = Geometry::kSky, .cosmology = {}}, threads);
  MapSpec map{.seed = 0, .reionization = kTypicalReionization};
  return MedianSeconds([&] {
    ++map.seed;
    simulator.Simulate(map);
  });
}

// In place, real to complex. Planning is not timed.
double TransformSeconds(int n, int threads) {
  const size_t floats = size_t{2} * n * n * (n / 2 + 1);
  float* cube = fftwf_alloc_real(floats);
  fftwf_plan_with_nthreads(threads);
  fftwf_plan plan =
      fftwf_plan_dft_r2c_3d(n, n, n, cube, reinterpret_cast<fftwf_complex*>(cube), FFTW_MEASURE);
  std::fill_n(cube, floats, 0.0F);
  const double seconds = MedianSeconds([&] { fftwf_execute(plan); });
  fftwf_destroy_plan(plan);
  fftwf_free(cube);
  // The simulator must get the plans that it has in a worker.
  fftwf_plan_with_nthreads(1);
  fftwf_forget_wisdom();
  return seconds;
}

double PeakGiB() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / (1 << 20);
}

void PrintRow(int n, int threads) {
  const Grid grid{.n_los = n, .n_side = n, .box_mpc_h = 2000};
  const double map = MapSeconds(grid, threads);
  const double peak = PeakGiB();
  const double transform = TransformSeconds(n, threads);
  fmt::println("{:4} {:8.3f} {:8.1f} {:9.4f} {:11.1f} {:11.2f} {:15.2f}", n, map,
               1e9 * map / static_cast<double>(grid.Cells()), transform, map / transform, peak,
               static_cast<double>(CpuSimulatorPeakBytes(grid, threads, 1)) / (1 << 30));
  std::fflush(stdout);
}

}  // namespace
}  // namespace ksztau

// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char** argv) {
  if (argc < 3) {
    fmt::println(stderr, "usage: simulator_bench THREADS N..., with N rising");
    return 2;
  }
  const int threads = std::stoi(argv[1]);
  fftwf_init_threads();
  fmt::println("grid  map (s)  ns/cell  FFTW (s)  transforms  peak (GiB)  estimate (GiB)");
  for (int i = 2; i < argc; ++i) {
    ksztau::PrintRow(std::stoi(argv[i]), threads);
  }
}
