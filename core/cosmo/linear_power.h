#pragma once

#include <span>
#include <vector>

namespace ksztau {

// The Fourier transform of a ball of radius R, as a function of kR.
double TopHatWindow(double k_radius);

struct PowerSample {
  double k_h_mpc;
  double power_mpc_h3;
};

// The linear matter power spectrum at z = 0.
class LinearPower {
 public:
  // Throws InvalidInput unless the table is positive, and in rising order of k.
  explicit LinearPower(std::span<const PowerSample> table);

  // The shape that CAMB gives for the default Cosmology, with n_s = 0.96605 and massless neutrinos.
  static LinearPower Planck2018(double sigma8);

  LinearPower ScaledTo(double sigma8) const;

  // In (Mpc/h)³. A power law between samples, and beyond the table's ends.
  double operator()(double k_h_mpc) const;

  // The standard deviation of the density in balls of this radius.
  double Sigma(double radius_mpc_h) const;

  // The standard deviation of the linear displacement along one axis, in Mpc/h, from the modes
  // between these wavenumbers.
  double DisplacementSigma(double k_low, double k_high) const;

 private:
  std::vector<double> log_k_;
  std::vector<double> log_power_;
};

}  // namespace ksztau
