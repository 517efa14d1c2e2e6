#pragma once

// Eq. 1 of the paper: where a particle goes, and what it carries there.

#include <vector>

#include "core/sim/light_cone.h"
#include "core/sim/physics.h"

namespace ksztau {

struct Vector {
  float x, y, z;
};

// G₁ψ₁ + G₂ψ₂ along one axis, where ψ₁ = −∇φ₁ and ψ₂ = ∇φ₂.
struct Motion {
  float first, second;

  KSZTAU_HOST_DEVICE float operator()(float gradient1, float gradient2) const {
    return second * gradient2 - first * gradient1;
  }
};

// For the particles that start in one plane of the light cone.
struct ConeMotion {
  Motion displacement_cells;
  Motion velocity_counts;
  float radians_per_cell;  // Zero keeps the velocity along the box's axis.
  float start_cells;       // Of the first particle, from θ = 0.
};

// A displacement in cells, and the counts to deposit there.
struct Particle {
  float dx, dy, dz;
  float counts;
};

KSZTAU_HOST_DEVICE Particle MassAt(Motion displacement_cells, Vector gradient1, Vector gradient2) {
  return {.dx = displacement_cells(gradient1.x, gradient2.x),
          .dy = displacement_cells(gradient1.y, gradient2.y),
          .dz = displacement_cells(gradient1.z, gradient2.z),
          .counts = kCountsPerParticle};
}

// The velocity is along the particle's own sightline on a flat sky, and positive away from the
// observer. The particle starts at node (x, y).
KSZTAU_HOST_DEVICE Particle MomentumOnCone(ConeMotion motion, int x, int y, Vector gradient1,
                                           Vector gradient2) {
  const auto [displacement, velocity, radians_per_cell, start] = motion;
  const auto [dx, dy, dz, mass] = MassAt(displacement, gradient1, gradient2);
  const float theta_x = (start + static_cast<float>(x) + dx) * radians_per_cell;
  const float theta_y = (start + static_cast<float>(y) + dy) * radians_per_cell;
  return {.dx = dx,
          .dy = dy,
          .dz = dz,
          .counts = velocity(gradient1.z, gradient2.z) +
                    theta_x * velocity(gradient1.x, gradient2.x) +
                    theta_y * velocity(gradient1.y, gradient2.y)};
}

Motion DisplacementCells(const BoxSpec& box, double z);

// One for each plane of the cone.
std::vector<ConeMotion> ConeMotions(const BoxSpec& box, const LightCone& cone);

}  // namespace ksztau
