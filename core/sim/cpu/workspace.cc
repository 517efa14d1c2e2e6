#include "core/sim/cpu/workspace.h"

#include <omp.h>

#include <algorithm>
#include <exception>

#include "core/base/numeric.h"

namespace ksztau {

Axis::Axis(int n, double cell_mpc_h) : fft(n), derivative(RoundUp(n, 4)) {
  for (int i = 0; i < n; ++i) {
    k.push_back(static_cast<float>(WavenumberHMpc(i, n, cell_mpc_h)));
    if (!IsNyquist(i, n)) derivative[i] = {.re = -k.back(), .im = k.back()};
  }
}

Workspace::Workspace(const Grid& grid, int threads)
    : grid_(grid),
      layout_(grid.n_side),
      los_(grid.n_los, grid.CellMpcH()),
      side_(grid.n_side, grid.CellMpcH()),
      pool_(layout_.Bytes()) {
  for (int i = 0; i < threads; ++i) {
    scratch_.emplace_back(Scratch::kLines, std::max(grid.n_los, grid.n_side));
  }
}

Cube Workspace::NewCube() {
  Cube cube(grid_.n_los);
  for (Plane& plane : cube) plane = NewPlane();
  return cube;
}

void Workspace::ParallelFor(int count, const std::function<void(int, Scratch)>& body) {
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) num_threads(threads())
  for (int item = 0; item < count; ++item) {
    try {
      const int thread = omp_get_thread_num();
      body(item, {.thread = thread, .lines = scratch_[thread].lines()});
    } catch (...) {
#pragma omp critical
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ksztau
