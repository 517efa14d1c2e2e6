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

double DepositWindow(int index, int n) {
  const double u = std::numbers::pi * Frequency(index, n) / n;
  return index == 0 ? 1 : std::pow(std::sin(u) / u, 2);
}

}  // namespace ksztau
