#pragma once

#include <functional>
#include <vector>

#include "core/sim/cpu/layout.h"
#include "core/sim/cpu/line_fft.h"
#include "core/sim/cpu/plane_pool.h"
#include "core/sim/grid.h"

namespace ksztau {

// One axis of the grid in Fourier space, by index of the transform. Wavenumbers are in h/Mpc.
struct Axis {
  Axis(int n, double cell_mpc_h);

  LineFft fft;
  std::vector<float> k;
  // (−k, k), padded with zeros to a multiple of four. Zero for the Nyquist mode too, whose
  // derivative is not a real field on the grid.
  std::vector<Complex> derivative;
};

// What one thread may scribble on.
struct Scratch {
  static constexpr int kLines = 64;

  int thread;
  Lines lines;  // Each long enough for any axis.
};

// The threads, memory and transforms that the steps of the simulator share. One map at a time.
class Workspace {
 public:
  Workspace(const Grid& grid, int threads);

  const Grid& grid() const { return grid_; }
  const PlaneLayout& layout() const { return layout_; }
  const Axis& los() const { return los_; }
  const Axis& side() const { return side_; }
  int threads() const { return static_cast<int>(scratch_.size()); }

  float KAcrossSquared(int x_index, int y_index) const {
    return side_.k[x_index] * side_.k[x_index] + side_.k[y_index] * side_.k[y_index];
  }

  Plane NewPlane() { return pool_.Take(); }
  Cube NewCube();

  // Runs body(0) … body(count − 1) in any order, and rethrows the first exception.
  void ParallelFor(int count, const std::function<void(int item, Scratch scratch)>& body);

 private:
  Grid grid_;
  PlaneLayout layout_;
  Axis los_;
  Axis side_;
  PlanePool pool_;
  std::vector<LineBuffer> scratch_;
};

}  // namespace ksztau
