#include "core/cosmo/linear_power.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/base/error.h"
#include "core/base/numeric.h"

namespace ksztau {

double TopHatWindow(double k_radius) {
  const double x = k_radius;
  // The closed form loses its digits to cancellation near zero.
  if (x < 1e-2) return 1 - x * x / 10;
  return 3 * (std::sin(x) - x * std::cos(x)) / (x * x * x);
}

LinearPower::LinearPower(std::span<const PowerSample> table) {
  Require(table.size() >= 2, "a power spectrum needs at least two rows");
  double last_k = 0;
  for (const auto& [k, power] : table) {
    Require(k > last_k && power > 0 && std::isfinite(k * power),
            "a power spectrum must be positive, with rising k, but has P({}) = {}", k, power);
    log_k_.push_back(std::log(k));
    log_power_.push_back(std::log(power));
    last_k = k;
  }
}

LinearPower LinearPower::ScaledTo(double sigma8) const {
  LinearPower scaled = *this;
  const double log_scale = 2 * std::log(sigma8 / Sigma(8));
  for (double& log_power : scaled.log_power_) log_power += log_scale;
  return scaled;
}

LinearPower LinearPower::Planck2018(double sigma8) {
  static const std::vector<PowerSample> kTable = {
#include "core/cosmo/planck2018_power.inc"
  };
  return LinearPower(kTable).ScaledTo(sigma8);
}

double LinearPower::operator()(double k_h_mpc) const {
  const double log_k = std::log(k_h_mpc);
  const auto above = std::upper_bound(log_k_.begin() + 1, log_k_.end() - 1, log_k) - log_k_.begin();
  const double fraction = (log_k - log_k_[above - 1]) / (log_k_[above] - log_k_[above - 1]);
  return std::exp(std::lerp(log_power_[above - 1], log_power_[above], fraction));
}

double LinearPower::Sigma(double radius_mpc_h) const {
  const auto integrand = [&](double log_k) {
    const double k = std::exp(log_k);
    const double window = TopHatWindow(k * radius_mpc_h);
    return k * k * k * (*this)(k)*window * window;
  };
  const double integral = Integrate(integrand, std::log(1e-4), std::log(200 / radius_mpc_h), 4096);
  return std::sqrt(integral / (2 * std::numbers::pi * std::numbers::pi));
}

double LinearPower::DisplacementSigma(double k_low, double k_high) const {
  const auto integrand = [&](double log_k) { return std::exp(log_k) * (*this)(std::exp(log_k)); };
  const double integral = Integrate(integrand, std::log(k_low), std::log(k_high));
  return std::sqrt(integral / (6 * std::numbers::pi * std::numbers::pi));
}

}  // namespace ksztau
