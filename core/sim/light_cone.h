#pragma once

#include <vector>

#include "core/cosmo/ionization_history.h"
#include "core/sim/spec.h"

namespace ksztau {

// One plane of the box, seen at its own distance and time.
struct ConePlane {
  double distance_mpc_h = 0;
  double z = 0;
};

// The box laid along the line of sight, starting at its plane 0.
struct LightCone {
  // Planes at each end that no sightline samples. Their particles can move into those that are.
  int margin = 0;
  // Margins included.
  std::vector<ConePlane> planes;

  int Size() const { return static_cast<int>(planes.size()); }
  bool IsVisible(int plane) const { return plane >= margin && plane < Size() - margin; }
};

// Throws InvalidInput if the light cone would have to pass through the box twice.
LightCone MakeLightCone(const BoxSpec& box);

// Eqs. 5 and 6 of the paper for one plane: ΔT/T per km/s of x_i (1 + δ_m) v_los.
double KszWeight(const BoxSpec& box, const ConePlane& plane, const OpticalDepth& depth);

}  // namespace ksztau
