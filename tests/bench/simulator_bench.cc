// Times one map beside FFTW's best 3-D transform of the same grid, on the same threads.
//
//   simulator_bench THREADS N...

#include <fftw3.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <string>

#include "core/sim/cpu/simulator.h"

namespace ksztau {
namespace {

// The median of at least three runs and about three seconds.
double Seconds(const std::function<void()>& work) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> times;
  while (times.size() < 3 || std::reduce(times.begin(), times.end()) < 3) {
    const Clock::time_point start = Clock::now();
    work();
    times.push_back(std::chrono::duration<double>(Clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

double MapSeconds(const Grid& grid, int threads) {
  CpuSimulator simulator({.grid = grid, .geometry = Geometry::kSky, .cosmology = {}}, threads);
  MapSpec map{.seed = 0,
              .reionization = {.zbar = 8, .alpha = 0.5, .k0_h_mpc = 1.05, .b0 = Prior{}.b0}};
  return Seconds([&] {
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
  const double seconds = Seconds([&] { fftwf_execute(plan); });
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
               static_cast<double>(CpuSimulatorPeakBytes(grid, threads)) / (1 << 30));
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
