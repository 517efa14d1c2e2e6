#pragma once

#include <string>

#include "core/device/device.h"
#include "core/sim/simulated_map.h"

namespace ksztau {

// How far one simulator's map is from another's of the same specs.
struct Difference {
  double map = 0;  // The RMS of the difference over the map's own.
  double tau = 0;
  double zre_std = 0;  // Relative.

  // Whether rounding explains it.
  bool IsSmall(const Grid& grid) const;
  std::string Description() const;
};

Difference Compare(const SimulatedMap& map, const SimulatedMap& reference);

// Makes a small map on `gpu` and on the host, and throws std::runtime_error unless they agree. It
// keeps a faulty driver, card or build from storing wrong maps.
void RequireAgreesWithHost(const Device& gpu);

}  // namespace ksztau
