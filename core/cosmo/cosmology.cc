#include "core/cosmo/cosmology.h"

#include <cmath>
#include <numbers>

#include "core/base/numeric.h"

namespace ksztau {
namespace {

constexpr double kH0KmSPerMpcH = 100;
constexpr double kMpcM = 3.0856775814913673e22;
constexpr double kGravitationSi = 6.67430e-11;
constexpr double kProtonMassKg = 1.67262192369e-27;
constexpr double kThomsonM2 = 6.6524587321e-29;

// The growing mode H(a) ∫ da/(aH)³ (Heath 1977), with a = u² to make the integrand smooth at 0.
double GrowingMode(const Cosmology& cosmology, double z) {
  const auto integrand = [&](double u) {
    const double a = u * u;
    return a * a / std::pow(cosmology.omega_m + (1 - cosmology.omega_m) * a * a * a, 1.5);
  };
  return cosmology.HubbleOverH0(z) * Integrate(integrand, 0, 1 / std::sqrt(1 + z), 128);
}

}  // namespace

double Cosmology::HubbleOverH0(double z) const {
  return std::sqrt(omega_m * (1 + z) * (1 + z) * (1 + z) + 1 - omega_m);
}

double Cosmology::OmegaMatter(double z) const {
  return omega_m * std::pow(1 + z, 3) / std::pow(HubbleOverH0(z), 2);
}

double Cosmology::DistancePerRedshiftMpcH(double z) const {
  return kSpeedOfLightKmS / (kH0KmSPerMpcH * HubbleOverH0(z));
}

double Cosmology::DistanceMpcH(double z) const {
  return Integrate([this](double at) { return DistancePerRedshiftMpcH(at); }, 0, z);
}

double Cosmology::RedshiftAt(double distance_mpc_h) const {
  // χ(z) is concave, so Newton's method rises to the root from z = 0 without overshooting.
  double z = 0;
  for (int i = 0; i < 50; ++i) {
    const double step = (distance_mpc_h - DistanceMpcH(z)) / DistancePerRedshiftMpcH(z);
    z += step;
    if (std::abs(step) < 1e-10) break;
  }
  return z;
}

// D₂, f₁ and f₂ are the fits of Bouchet et al. (1995) for a flat universe.
Growth Cosmology::Displacement(double z) const {
  const double d1 = GrowingMode(*this, z) / GrowingMode(*this, 0);
  return {.first = d1, .second = -3.0 / 7 * d1 * d1 * std::pow(OmegaMatter(z), -1.0 / 143)};
}

Growth Cosmology::VelocityKmS(double z) const {
  const Growth growth = Displacement(z);
  const double a_hubble = kH0KmSPerMpcH * HubbleOverH0(z) / (1 + z);
  return {.first = a_hubble * std::pow(OmegaMatter(z), 5.0 / 9) * growth.first,
          .second = a_hubble * 2 * std::pow(OmegaMatter(z), 6.0 / 11) * growth.second};
}

double Cosmology::OpacityPerMpcH(double z) const {
  const double hubble_si = kH0KmSPerMpcH * h * 1e3 / kMpcM;
  const double critical_density =
      3 * hubble_si * hubble_si / (8 * std::numbers::pi * kGravitationSi);
  const double electrons_per_m3 =
      (1 - 0.75 * helium_fraction) * omega_b * critical_density / kProtonMassKg;
  return kThomsonM2 * electrons_per_m3 * (1 + z) * (1 + z) * kMpcM / h;
}

}  // namespace ksztau
