#include "core/cosmo/ionization_history.h"

#include <cmath>

namespace ksztau {
namespace {

constexpr double kHeliumDoublyIonizedBelowZ = 3;

}  // namespace

OpticalDepth::OpticalDepth(const Cosmology& cosmology, const IonizationHistory& history) {
  const double y = cosmology.helium_fraction;
  const double with_second_electron = (1 - y / 2) / (1 - 0.75 * y);
  cumulative_.push_back(0);
  for (size_t i = 1; i < history.by_mass.size(); ++i) {
    const double z = (static_cast<double>(i) - 0.5) * IonizationHistory::kStep;
    const double ionized = (history.by_mass[i - 1] + history.by_mass[i]) / 2;
    const double electrons = ionized * (z < kHeliumDoublyIonizedBelowZ ? with_second_electron : 1);
    const double path_mpc_h = cosmology.DistancePerRedshiftMpcH(z) * IonizationHistory::kStep;
    cumulative_.push_back(cumulative_.back() +
                          electrons * cosmology.OpacityPerMpcH(z) * path_mpc_h);
  }
}

double OpticalDepth::UpTo(double z) const {
  const double position = z / IonizationHistory::kStep;
  const auto below = static_cast<size_t>(position);
  if (below + 1 >= cumulative_.size()) return Total();
  return std::lerp(cumulative_[below], cumulative_[below + 1], position - std::floor(position));
}

}  // namespace ksztau
