#pragma once

#include <cstdint>
#include <numbers>

namespace ksztau {

// A periodic box of cubic cells. z is the line of sight; x and y span a square "plane".
struct Grid {
  int n_los = 0;
  int n_side = 0;
  double box_mpc_h = 0;  // Along the line of sight.

  double CellMpcH() const { return box_mpc_h / n_los; }
  double SideMpcH() const { return CellMpcH() * n_side; }
  double VolumeMpcH3() const { return box_mpc_h * SideMpcH() * SideMpcH(); }
  int64_t Cells() const { return int64_t{n_los} * n_side * n_side; }
  // Where θ = 0 crosses a plane, counted in cells from its first node.
  double CentreNode() const { return (n_side - 1) / 2.0; }
};

// The signed number of waves that index `i` of a discrete Fourier transform of length `n` holds.
constexpr int Frequency(int i, int n) { return 2 * i < n ? i : i - n; }

constexpr bool IsNyquist(int i, int n) { return 2 * i == n; }

constexpr double WavenumberHMpc(int i, int n, double cell_mpc_h) {
  return 2 * std::numbers::pi * Frequency(i, n) / (n * cell_mpc_h);
}

}  // namespace ksztau
