#pragma once

// The kernel that moves particles and adds their clouds to a grid.

#include "core/base/numeric.h"
#include "core/sim/tensor/cell_kernels.h"

namespace ksztau::kernel {

// The counts of the first `kept_planes` planes of the periodic box.
struct Counts {
  int n_los;
  int n_side;
  int kept_planes;
  int32_t* values;

  KSZTAU_HOST_DEVICE void Add(int x, int y, int z, int32_t counts) const {
    z = Inside(z, n_los);
    if (z >= kept_planes) return;
    AtomicAdd(values + (int64_t{z} * n_side + Inside(y, n_side)) * n_side + Inside(x, n_side),
              counts);
  }

  // Division is slow, and rarely due.
  KSZTAU_HOST_DEVICE static int Inside(int node, int n) {
    return node >= 0 && node < n ? node : Wrap(node, n);
  }
};

struct Mass {
  Motion snapshot;

  KSZTAU_HOST_DEVICE Particle operator()(int /*x*/, int /*y*/, int /*z*/,
                                         Slab::SixValues gradients) const {
    return MassAt(snapshot, gradients.first, gradients.second);
  }
};

struct Momentum {
  const ConeMotion* motions;

  KSZTAU_HOST_DEVICE Particle operator()(int x, int y, int z, Slab::SixValues gradients) const {
    return MomentumOnCone(motions[z], x, y, gradients.first, gradients.second);
  }
};

// A tile's particles are summed in a window around it, which takes 27 additions to the grid for
// each down to about two. One that leaves the window goes straight to the grid.
template <typename Load>
struct Deposit {
  static constexpr int kTileX = 32;
  static constexpr int kTileYz = 8;
  // The window holds particles that move under two cells: nearly all, with the paper's cells.
  static constexpr int kBelow = 2;
  static constexpr int kAbove = 3;
  static constexpr int kWindowX = kBelow + kTileX + kAbove;
  static constexpr int kWindowYz = kBelow + kTileYz + kAbove;
  static constexpr int kWindow = kWindowX * kWindowYz * kWindowYz;
  struct Scratch {
    int32_t window[kWindow];
  };

  Slab slab;
  const Complex* gradients;  // ∇φ₁, then ∇φ₂.
  Load load;
  Counts grid;

  KSZTAU_HOST_DEVICE void operator()(Scratch& scratch, int tile_x, int tile_y, int tile_z) const {
    const int left = tile_x * kTileX - kBelow;
    const int top = tile_y * kTileYz - kBelow;
    const int front = slab.first_z + tile_z * kTileYz - kBelow;
    Together<kWindow>([&](int i) { scratch.window[i] = 0; });
    Together<kTileX * kTileYz * kTileYz>([&](int i) {
      const int x = left + kBelow + i % kTileX;
      const int y = top + kBelow + i / kTileX % kTileYz;
      const int z = front + kBelow + i / (kTileX * kTileYz);
      const int plane = z - slab.first_z;
      if (x >= slab.n_side || y >= slab.n_side || plane >= slab.planes || z >= grid.kept_planes)
        return;
      const Clouds clouds(load(x, y, z, slab.Unpair(gradients, slab.At(x, y, plane))));
      // The first of the cloud's three nodes along each axis, counted in the window.
      const int wx = x + clouds.x.middle - 1 - left;
      const int wy = y + clouds.y.middle - 1 - top;
      const int wz = z + clouds.z.middle - 1 - front;
      if (Fits(wx, kWindowX) && Fits(wy, kWindowYz) && Fits(wz, kWindowYz)) {
        int32_t* corner = scratch.window + (wz * kWindowYz + wy) * kWindowX + wx;
        for (int node = 0; node < kCloudNodes; ++node) {
          AddInScratch(corner[(node / 9 * kWindowYz + node / 3 % 3) * kWindowX + node % 3],
                       clouds.CountsAt(node));
        }
      } else {
        AddToGrid(clouds, left + wx, top + wy, front + wz);
      }
    });
    Together<kWindow>([&](int i) {
      if (scratch.window[i] == 0) return;
      grid.Add(left + i % kWindowX, top + i / kWindowX % kWindowYz,
               front + i / (kWindowX * kWindowYz), scratch.window[i]);
    });
  }

  static constexpr int kCloudNodes = 27;
  struct Clouds {
    Cloud x, y, z;
    float counts;

    KSZTAU_HOST_DEVICE explicit Clouds(Particle particle)
        : x(TriangularCloud(particle.dx)),
          y(TriangularCloud(particle.dy)),
          z(TriangularCloud(particle.dz)),
          counts(particle.counts) {}

    KSZTAU_HOST_DEVICE int32_t CountsAt(int node) const {
      return static_cast<int32_t>(
          rintf(counts * Share(x, node % 3) * (Share(z, node / 9) * Share(y, node / 3 % 3))));
    }
    KSZTAU_HOST_DEVICE static float Share(Cloud cloud, int node) {
      if (node == 1) return cloud.at;
      return node == 0 ? cloud.below : cloud.above;
    }
  };

  KSZTAU_HOST_DEVICE static bool Fits(int first, int window) {
    return first >= 0 && first + 3 <= window;
  }

  KSZTAU_HOST_DEVICE void AddToGrid(const Clouds& clouds, int x, int y, int z) const {
#ifdef __CUDA_ARCH__
#pragma unroll 1  // It is rare, and would crowd the common path out of the instruction cache.
#endif
    for (int node = 0; node < kCloudNodes; ++node) {
      grid.Add(x + node % 3, y + node / 3 % 3, z + node / 9, clouds.CountsAt(node));
    }
  }
};

}  // namespace ksztau::kernel
