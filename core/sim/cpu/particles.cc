#include "core/sim/cpu/particles.h"

#include <algorithm>
#include <array>

#include "core/sim/cpu/deposit.h"
#include "core/sim/cpu/plane_fft.h"
#include "core/sim/cpu/vectorised.h"

namespace ksztau {
namespace {

// More slabs balance the threads better, but each must also hold the planes around it.
constexpr int kSlabsPerThread = 4;
constexpr int kMinSlabPlanes = 8;

// Weights of two fields.
struct Mix {
  float a;
  float b;
};

// Outside the light cone only the snapshot's displacement s = (D₁ψ₁ + D₂ψ₂)/cell is needed, so
// that is what is transformed. This writes any other G₁ψ₁ + G₂ψ₂ in terms of s and ψ₂.
Mix InTermsOfSnapshot(Growth wanted, Growth snapshot, double cell_mpc_h, double unit) {
  const double ratio = wanted.first / snapshot.first;
  return {.a = static_cast<float>(ratio * cell_mpc_h / unit),
          .b = static_cast<float>((wanted.second - ratio * snapshot.second) / unit)};
}

KSZTAU_VECTORISED void MixInto(Mix mix, float* a, const float* b, ptrdiff_t n) {
#pragma omp simd
  for (ptrdiff_t i = 0; i < n; ++i) a[i] = mix.a * a[i] + mix.b * b[i];
}

struct ConeMotion {
  Mix displacement_cells;
  Mix velocity_counts;
  float radians_per_cell;  // Zero keeps the velocity along the box's axis.
  float start_cells;       // Of the first particle, from θ = 0.
};

// `rows` holds s and ψ₂ by axis. Turns s into the displacement on the light cone.
KSZTAU_VECTORISED void MoveOntoCone(const ConeMotion& motion, int y, std::span<float* const> rows,
                                    float* velocity, int n) {
  const auto [d, v, radians_per_cell, start] = motion;
  float* sx = rows[0];
  float* sy = rows[1];
  float* sz = rows[2];
  const float* px = rows[3];
  const float* py = rows[4];
  const float* pz = rows[5];
#pragma GCC ivdep
  for (int x = 0; x < n; ++x) {
    const float vx = v.a * sx[x] + v.b * px[x];
    const float vy = v.a * sy[x] + v.b * py[x];
    const float vz = v.a * sz[x] + v.b * pz[x];
    sx[x] = d.a * sx[x] + d.b * px[x];
    sy[x] = d.a * sy[x] + d.b * py[x];
    sz[x] = d.a * sz[x] + d.b * pz[x];
    velocity[x] =
        SightlineVelocity(vx, vy, vz, (start + static_cast<float>(x) + sx[x]) * radians_per_cell,
                          (start + static_cast<float>(y) + sy[x]) * radians_per_cell);
  }
}

ConeMotion MotionOf(const ConePlane& plane, Growth snapshot, const Grid& grid, Geometry geometry) {
  const double cell = grid.CellMpcH();
  return {
      .displacement_cells = InTermsOfSnapshot(plane.displacement, snapshot, cell, cell),
      .velocity_counts = InTermsOfSnapshot(plane.velocity_km_s, snapshot, cell, 1 / kCountsPerKmS),
      .radians_per_cell =
          geometry == Geometry::kSky ? static_cast<float>(cell / plane.distance_mpc_h) : 0,
      .start_cells = static_cast<float>(0.5 - grid.CentreNode())};
}

}  // namespace

Deposits MoveAndDeposit(Workspace& workspace, Potentials potentials, Growth snapshot,
                        const LightCone& cone, Geometry geometry) {
  const Grid& grid = workspace.grid();
  const int n = grid.n_side;
  const ptrdiff_t mode_floats =
      ptrdiff_t{2} * workspace.layout().mode_lines * workspace.layout().mode_stride;
  const Mix to_snapshot{.a = static_cast<float>(-snapshot.first / grid.CellMpcH()),
                        .b = static_cast<float>(snapshot.second / grid.CellMpcH())};
  const std::vector<float> masses(n, kCountsPerParticle);

  const int slabs =
      std::clamp(kSlabsPerThread * (workspace.threads() - 1), 1, grid.n_los / kMinSlabPlanes);
  std::vector<PartialDeposit> density;
  std::vector<PartialDeposit> momentum;
  for (int i = 0; i < slabs; ++i) {
    density.emplace_back(workspace);
    momentum.emplace_back(workspace);
  }
  workspace.ParallelFor(slabs, [&](int slab, Scratch scratch) {
    std::vector<float> velocity(n);
    for (int z = slab * grid.n_los / slabs; z < (slab + 1) * grid.n_los / slabs; ++z) {
      const Plane phi = std::move(potentials.first.phi[z]);
      const Plane phi_z = std::move(potentials.first.phi_z[z]);
      const Plane phi2 = std::move(potentials.second.phi[z]);
      const Plane phi2_z = std::move(potentials.second.phi_z[z]);
      MixInto(to_snapshot, phi.reals(), phi2.reals(), mode_floats);
      MixInto(to_snapshot, phi_z.reals(), phi2_z.reals(), mode_floats);
      const std::array<PlaneDerivative, 6> gradients = {{{.plane = &phi, .x = 1},
                                                         {.plane = &phi, .y = 1},
                                                         {.plane = &phi_z},
                                                         {.plane = &phi2, .x = 1},
                                                         {.plane = &phi2, .y = 1},
                                                         {.plane = &phi2_z}}};
      const bool on_cone = z < cone.Size();
      const ConeMotion motion =
          on_cone ? MotionOf(cone.planes[z], snapshot, grid, geometry) : ConeMotion{};
      ForEachRow(workspace, scratch, std::span(gradients).first(on_cone ? 6 : 3),
                 [&](int y, std::span<float* const> rows) {
                   ParticleRow particles{.y = y,
                                         .z = z,
                                         .dx = rows[0],
                                         .dy = rows[1],
                                         .dz = rows[2],
                                         .counts = masses.data()};
                   density[slab].Add(particles);
                   if (!on_cone) return;
                   MoveOntoCone(motion, y, rows, velocity.data(), n);
                   particles.counts = velocity.data();
                   momentum[slab].Add(particles);
                 });
    }
  });
  return {.density = PartialDeposit::Sum(workspace, density),
          .momentum = PartialDeposit::Sum(workspace, momentum)};
}

}  // namespace ksztau
