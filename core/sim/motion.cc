#include "core/sim/motion.h"

namespace ksztau {
namespace {

Motion Scaled(Growth growth, double factor) {
  return {.first = static_cast<float>(growth.first * factor),
          .second = static_cast<float>(growth.second * factor)};
}

}  // namespace

Motion DisplacementCells(const BoxSpec& box, double z) {
  return Scaled(box.cosmology.Displacement(z), 1 / box.grid.CellMpcH());
}

std::vector<ConeMotion> ConeMotions(const BoxSpec& box, const LightCone& cone) {
  std::vector<ConeMotion> motions;
  motions.reserve(cone.Size());
  for (const ConePlane& plane : cone.planes) {
    const double radians_per_cell =
        box.geometry == Geometry::kSky ? box.grid.CellMpcH() / plane.distance_mpc_h : 0;
    motions.push_back({.displacement_cells = DisplacementCells(box, plane.z),
                       .velocity_counts = Scaled(box.cosmology.VelocityKmS(plane.z), kCountsPerKmS),
                       .radians_per_cell = static_cast<float>(radians_per_cell),
                       .start_cells = static_cast<float>(0.5 - box.grid.CentreNode())});
  }
  return motions;
}

}  // namespace ksztau
