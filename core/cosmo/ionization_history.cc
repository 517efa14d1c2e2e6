#include "core/cosmo/ionization_history.h"

#include <cmath>

namespace ksztau {
namespace {

constexpr double kHeliumDoublyIonizedBelowZ = 3;

}  // namespace

std::string TauConvention::Description() const {
  return std::string(mass_weighted ? "mass-weighted" : "volume-weighted") +
         (helium_iii ? ", He III below z = 3" : ", no He III");
}

OpticalDepth::OpticalDepth(const Cosmology& cosmology, const IonizationHistory& history,
                           TauConvention convention) {
  const std::vector<double>& fraction =
      convention.mass_weighted ? history.by_mass : history.by_volume;
  const double y = cosmology.helium_fraction;
  const double with_second_electron = convention.helium_iii ? (1 - y / 2) / (1 - 0.75 * y) : 1;
  cumulative_.push_back(0);
  for (size_t i = 1; i < fraction.size(); ++i) {
    const double z = (static_cast<double>(i) - 0.5) * IonizationHistory::kStep;
    const double ionized = (fraction[i - 1] + fraction[i]) / 2;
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
