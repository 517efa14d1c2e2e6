#include "core/sim/cpu/particles.h"

#include <array>

#include "core/sim/cpu/deposit.h"
#include "core/sim/cpu/plane_fft.h"
#include "core/sim/cpu/vectorised.h"

namespace ksztau {
namespace {

// One plane of a Potential.
struct PotentialPlane {
  Plane phi;
  Plane phi_z;

  std::array<PlaneDerivative, 3> Gradient() const {
    return {{{.plane = &phi, .x = 1}, {.plane = &phi, .y = 1}, {.plane = &phi_z}}};
  }
};

PotentialPlane TakePlane(Potential& potential, int z) {
  return {.phi = std::move(potential.phi[z]), .phi_z = std::move(potential.phi_z[z])};
}

KSZTAU_VECTORISED void Combine(Motion motion, const float* first, const float* second, float* out,
                               ptrdiff_t n) {
#pragma omp simd
  for (ptrdiff_t i = 0; i < n; ++i) out[i] = motion(first[i], second[i]);
}

// `gradients` holds the rows of ∇φ₁ and ∇φ₂. `out` gets four rows: dx, dy, dz and counts.
KSZTAU_VECTORISED void MoveOntoCone(ConeMotion motion, int y, std::span<float* const> gradients,
                                    float* out, ptrdiff_t n) {
  const float* x1 = gradients[0];
  const float* y1 = gradients[1];
  const float* z1 = gradients[2];
  const float* x2 = gradients[3];
  const float* y2 = gradients[4];
  const float* z2 = gradients[5];
  const int count = static_cast<int>(n);
#pragma GCC ivdep
  for (int x = 0; x < count; ++x) {
    const Particle particle = MomentumOnCone(motion, x, y, {.x = x1[x], .y = y1[x], .z = z1[x]},
                                             {.x = x2[x], .y = y2[x], .z = z2[x]});
    out[x] = particle.dx;
    out[n + x] = particle.dy;
    out[2 * n + x] = particle.dz;
    out[3 * n + x] = particle.counts;
  }
}

// Moves the particles of one slab of planes.
class Slab {
 public:
  Slab(Workspace& workspace, std::span<const Motion> snapshots)
      : workspace_(&workspace),
        snapshots_(snapshots),
        n_(workspace.grid().n_side),
        masses_(n_, kCountsPerParticle),
        moved_(4 * n_) {
    for (size_t i = 0; i <= snapshots.size(); ++i) deposits_.emplace_back(workspace);
  }

  // Those of the snapshots, then the momentum.
  PartialDeposit& deposit(size_t index) { return deposits_[index]; }

  // Both gradients are needed here, so every snapshot is made from their rows.
  void AddOnCone(Scratch scratch, int z, const PotentialPlane& first, const PotentialPlane& second,
                 const ConeMotion& motion) {
    const auto [x1, y1, z1] = first.Gradient();
    const auto [x2, y2, z2] = second.Gradient();
    ForEachRow(*workspace_, scratch, std::array{x1, y1, z1, x2, y2, z2},
               [&](int y, std::span<float* const> rows) {
                 const std::array moved = {moved_.data(), &moved_[n_], &moved_[2 * n_]};
                 for (size_t i = 0; i < snapshots_.size(); ++i) {
                   for (int axis = 0; axis < 3; ++axis) {
                     Combine(snapshots_[i], rows[axis], rows[3 + axis], moved[axis], n_);
                   }
                   deposits_[i].Add(Row(y, z, moved, masses_.data()));
                 }
                 MoveOntoCone(motion, y, rows, moved_.data(), n_);
                 deposits_.back().Add(Row(y, z, moved, &moved_[3 * n_]));
               });
  }

  // Combining the potentials first halves the transforms of a lone snapshot.
  void AddOffCone(Scratch scratch, int z, const PotentialPlane& first,
                  const PotentialPlane& second) {
    const PlaneLayout& layout = workspace_->layout();
    const ptrdiff_t floats = ptrdiff_t{2} * layout.mode_lines * layout.mode_stride;
    const PotentialPlane sum{.phi = workspace_->NewPlane(), .phi_z = workspace_->NewPlane()};
    for (size_t i = 0; i < snapshots_.size(); ++i) {
      Combine(snapshots_[i], first.phi.reals(), second.phi.reals(), sum.phi.reals(), floats);
      Combine(snapshots_[i], first.phi_z.reals(), second.phi_z.reals(), sum.phi_z.reals(), floats);
      ForEachRow(*workspace_, scratch, sum.Gradient(), [&](int y, std::span<float* const> rows) {
        deposits_[i].Add(Row(y, z, rows, masses_.data()));
      });
    }
  }

 private:
  static ParticleRow Row(int y, int z, std::span<float* const> moved, const float* counts) {
    return {.y = y, .z = z, .dx = moved[0], .dy = moved[1], .dz = moved[2], .counts = counts};
  }

  Workspace* workspace_;
  std::span<const Motion> snapshots_;
  ptrdiff_t n_;
  std::vector<float> masses_;
  std::vector<float> moved_;
  std::vector<PartialDeposit> deposits_;
};

}  // namespace

Deposits MoveAndDeposit(Workspace& workspace, Potentials potentials,
                        std::span<const Motion> snapshots, std::span<const ConeMotion> cone) {
  const int planes = workspace.grid().n_los;
  const int count = DepositSlabs(workspace.grid(), workspace.threads());
  std::vector<Slab> slabs;
  slabs.reserve(count);
  for (int i = 0; i < count; ++i) slabs.emplace_back(workspace, snapshots);
  workspace.ParallelFor(count, [&](int slab, Scratch scratch) {
    for (int z = slab * planes / count; z < (slab + 1) * planes / count; ++z) {
      const PotentialPlane first = TakePlane(potentials.first, z);
      const PotentialPlane second = TakePlane(potentials.second, z);
      if (z < std::ssize(cone)) {
        slabs[slab].AddOnCone(scratch, z, first, second, cone[z]);
      } else {
        slabs[slab].AddOffCone(scratch, z, first, second);
      }
    }
  });

  const auto sum = [&](size_t index) {
    std::vector<PartialDeposit> parts;
    parts.reserve(count);
    for (Slab& slab : slabs) parts.push_back(std::move(slab.deposit(index)));
    return PartialDeposit::Sum(workspace, parts);
  };
  Deposits deposits;
  for (size_t i = 0; i < snapshots.size(); ++i) deposits.densities.push_back(sum(i));
  deposits.momentum = sum(snapshots.size());
  return deposits;
}

}  // namespace ksztau
