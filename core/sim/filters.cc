#include "core/sim/filters.h"

#include <cmath>
#include <numbers>

namespace ksztau {

RadialTable DensityAmplitude(const Grid& grid, const LinearPower& power) {
  return {grid, [&](double k) { return std::sqrt(power(k) / grid.VolumeMpcH3()); }};
}

RadialTable ReionizationBias(const Grid& grid, const Reionization& reionization) {
  constexpr double kSmoothingMpcH = 1;
  return {grid, [&](double k) {
            return reionization.b0 / std::pow(1 + k / reionization.k0_h_mpc, reionization.alpha) *
                   TopHatWindow(k * kSmoothingMpcH);
          }};
}

std::vector<float> InverseDepositWindow(int n) {
  std::vector<float> inverse(n, 1);
  for (int i = 1; i < n; ++i) {
    const double u = std::numbers::pi * Frequency(i, n) / n;
    inverse[i] = static_cast<float>(std::pow(u / std::sin(u), 2));
  }
  return inverse;
}

}  // namespace ksztau
