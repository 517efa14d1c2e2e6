#include "core/sim/tensor/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "core/sim/tensor/simulator.h"

namespace ksztau {

bool Difference::IsSmall(const Grid& grid) const {
  // Rounding decides whether a cell on the very edge is ionized, and in a small box one cell shows.
  const double few_cells = 4 / std::sqrt(static_cast<double>(grid.Cells()));
  return map <= std::max(1e-3, few_cells) && tau <= 1e-6 && zre_std <= 1e-4;
}

std::string Difference::Description() const {
  return fmt::format("the map differs by {:.1e} of its RMS, τ by {:.1e}, and std z_re by {:.1e}",
                     map, tau, zre_std);
}

Difference Compare(const SimulatedMap& map, const SimulatedMap& reference) {
  double errors = 0;
  double squares = 0;
  for (size_t i = 0; i < reference.ksz.size(); ++i) {
    errors += std::pow(map.ksz.at(i) - reference.ksz[i], 2);
    squares += std::pow(reference.ksz[i], 2);
  }
  return {.map = std::sqrt(errors / squares),
          .tau = std::abs(map.tau - reference.tau),
          .zre_std = std::abs(map.zre_std / reference.zre_std - 1)};
}

void RequireAgreesWithHost(const Device& gpu) {
  const BoxSpec box{.grid = {.n_los = 48, .n_side = 32, .box_mpc_h = 2000}};
  const MapSpec spec{.seed = 1, .reionization = kTypicalReionization};
  const auto map_on = [&](const Device& device) {
    return NewTensorSimulator(box, device, box.grid.Cells() / 3)->Simulate(spec);
  };
  const Difference difference = Compare(map_on(gpu), map_on({}));
  if (difference.IsSmall(box.grid)) return;
  throw std::runtime_error(
      fmt::format("the {} disagrees with the CPU on a test: {}; use --device cpu", gpu.name,
                  difference.Description()));
}

}  // namespace ksztau
