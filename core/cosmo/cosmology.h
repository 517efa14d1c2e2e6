#pragma once

namespace ksztau {

inline constexpr double kCmbTemperatureK = 2.7255;
inline constexpr double kSpeedOfLightKmS = 299792.458;

// What multiplies the first- and second-order Lagrangian displacements.
struct Growth {
  double first = 0;
  double second = 0;
};

// Flat ΛCDM without radiation. The defaults are the Planck 2018 best fit. Lengths are comoving.
struct Cosmology {
  double omega_m = 0.315823;
  double omega_b = 0.049387;
  double h = 0.673212;
  double sigma8 = 0.812;
  double helium_fraction = 0.245401;  // Y, by mass.

  double HubbleOverH0(double z) const;
  double OmegaMatter(double z) const;
  double DistanceMpcH(double z) const;
  double RedshiftAt(double distance_mpc_h) const;
  // dχ/dz.
  double DistancePerRedshiftMpcH(double z) const;

  // D₁ and D₂, with D₁ = 1 today: x = q + D₁ψ₁ + D₂ψ₂.
  Growth Displacement(double z) const;
  // aH f₁D₁ and aH f₂D₂, in km/s per Mpc/h of displacement.
  Growth VelocityKmS(double z) const;

  // σ_T n_e0 (1+z)²: the optical depth of 1 Mpc/h of mean-density gas whose hydrogen is ionized
  // and whose helium is singly ionized.
  double OpacityPerMpcH(double z) const;
};

}  // namespace ksztau
