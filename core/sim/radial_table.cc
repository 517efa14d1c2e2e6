#include "core/sim/radial_table.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ksztau {

RadialTable::RadialTable(const Grid& grid, const std::function<double(double)>& function) {
  const auto index_of = [](double k) {
    return std::bit_cast<int>(static_cast<float>(k * k)) >> kFractionBits;
  };
  const double k_lowest = 2 * std::numbers::pi / std::max(grid.box_mpc_h, grid.SideMpcH());
  const double k_highest = std::numbers::sqrt3 * std::numbers::pi / grid.CellMpcH();
  // The first entry serves k = 0. Spare entries at both ends absorb the rounding of k².
  first_index_ = index_of(k_lowest) - 2;
  values_.push_back(0);
  for (int index = first_index_ + 1; index <= index_of(k_highest) + 2; ++index) {
    const double k_squared = std::bit_cast<float>(index << kFractionBits);
    values_.push_back(static_cast<float>(function(std::sqrt(k_squared))));
  }
}

}  // namespace ksztau
