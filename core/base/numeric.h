#pragma once

#include <concepts>

namespace ksztau {

template <std::integral T>
constexpr T CeilDiv(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <std::integral T>
constexpr T RoundUp(T value, T multiple) {
  return CeilDiv(value, multiple) * multiple;
}

// The remainder in [0, period), for negative values too.
constexpr int Wrap(int value, int period) { return ((value % period) + period) % period; }

// Simpson's rule over an even number of steps.
template <typename Function>
double Integrate(const Function& function, double from, double to, int steps = 512) {
  const double step = (to - from) / steps;
  double sum = function(from) + function(to);
  for (int i = 1; i < steps; ++i) sum += (i % 2 == 1 ? 4 : 2) * function(from + i * step);
  return sum * step / 3;
}

}  // namespace ksztau
