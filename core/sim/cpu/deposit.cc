#include "core/sim/cpu/deposit.h"

#include <emmintrin.h>

#include <algorithm>
#include <climits>

#include "core/base/numeric.h"
#include "core/sim/cpu/vectorised.h"

namespace ksztau {
namespace {

// Neighbours write overlapping memory, and a load that partly overlaps a pending store stalls.
// Taking every eighth particle in turn keeps them apart.
constexpr int kInterleave = 8;

struct PlaneRange {
  int lowest;
  int highest;
};

[[gnu::always_inline]] inline int WrapNode(int node, int n, float inverse_n) {
  return node - n * static_cast<int>(floorf((static_cast<float>(node) + 0.5F) * inverse_n));
}

// For each particle: the first of its 27 nodes (n offsets within a plane, then n planes counted
// from the row's), its shares along x (4 a particle, the last one zero), and those along y and z
// times its counts (9 arrays of n).
KSZTAU_VECTORISED PlaneRange ShapeClouds(const ParticleRow& row, int n, int row_stride,
                                         int* corners, float* shares) {
  const auto [y, z, dx, dy, dz, counts] = row;
  const float inverse_n = 1 / static_cast<float>(n);
  const ptrdiff_t size = n;
  float* across = shares + 4 * size;
  int lowest = INT_MAX;
  int highest = INT_MIN;
#pragma GCC ivdep
  for (ptrdiff_t i = 0; i < size; ++i) {
    const Cloud along_x = TriangularCloud(dx[i]);
    const Cloud along_y = TriangularCloud(dy[i]);
    const Cloud along_z = TriangularCloud(dz[i]);
    corners[i] = WrapNode(y + along_y.middle - 1, n, inverse_n) * row_stride +
                 WrapNode(static_cast<int>(i) + along_x.middle - 1, n, inverse_n);
    const int plane = along_z.middle - 1;
    corners[size + i] = plane;
    lowest = plane < lowest ? plane : lowest;
    highest = plane > highest ? plane : highest;
    shares[4 * i] = counts[i] * along_x.below;
    shares[4 * i + 1] = counts[i] * along_x.at;
    shares[4 * i + 2] = counts[i] * along_x.above;
    shares[4 * i + 3] = 0;
    across[i] = along_z.below * along_y.below;
    across[size + i] = along_z.below * along_y.at;
    across[2 * size + i] = along_z.below * along_y.above;
    across[3 * size + i] = along_z.at * along_y.below;
    across[4 * size + i] = along_z.at * along_y.at;
    across[5 * size + i] = along_z.at * along_y.above;
    across[6 * size + i] = along_z.above * along_y.below;
    across[7 * size + i] = along_z.above * along_y.at;
    across[8 * size + i] = along_z.above * along_y.above;
  }
  return {.lowest = lowest, .highest = highest + 2};
}

KSZTAU_VECTORISED void AddClouds(const int* corners, const float* shares, int32_t* const* planes,
                                 int lowest_plane, ptrdiff_t n, ptrdiff_t row_stride) {
  const float* across = shares + 4 * n;
  for (int start = 0; start < kInterleave; ++start) {
    for (ptrdiff_t i = start; i < n; i += kInterleave) {
      const __m128 along_x = _mm_loadu_ps(shares + 4 * i);
      int32_t* const* own_planes = planes + (corners[n + i] - lowest_plane);
      const ptrdiff_t corner = corners[i];
#pragma GCC unroll 3
      for (int z = 0; z < 3; ++z) {
        int32_t* first = own_planes[z] + corner;
#pragma GCC unroll 3
        for (int y = 0; y < 3; ++y) {
          auto* nodes = reinterpret_cast<__m128i*>(first + y * row_stride);
          const __m128i added = _mm_cvtps_epi32(along_x * _mm_set1_ps(across[(3 * z + y) * n + i]));
          _mm_storeu_si128(nodes, _mm_add_epi32(_mm_loadu_si128(nodes), added));
        }
      }
    }
  }
}

KSZTAU_VECTORISED void AddCounts(const int32_t* from, int32_t* to, ptrdiff_t n) {
#pragma omp simd
  for (ptrdiff_t i = 0; i < n; ++i) to[i] += from[i];
}

ptrdiff_t PaddedCounts(const PlaneLayout& layout) {
  return ptrdiff_t{layout.n + 2} * layout.row_stride;
}

// Clouds at the far edges spill into the padding.
void FoldPadding(const PlaneLayout& layout, int32_t* counts) {
  const ptrdiff_t stride = layout.row_stride;
  AddCounts(counts + layout.n * stride, counts, 2 * stride);
  for (int32_t* row = counts; row < counts + layout.n * stride; row += stride) {
    row[0] += row[layout.n];
    row[1] += row[layout.n + 1];
  }
}

}  // namespace

PartialDeposit::PartialDeposit(Workspace& workspace)
    : workspace_(&workspace),
      planes_(workspace.grid().n_los),
      corners_(size_t{2} * workspace.grid().n_side),
      shares_(size_t{4 + 9} * workspace.grid().n_side) {}

void PartialDeposit::Add(const ParticleRow& row) {
  const PlaneLayout& layout = workspace_->layout();
  const PlaneRange range =
      ShapeClouds(row, layout.n, layout.row_stride, corners_.data(), shares_.data());
  reached_.clear();
  for (int z = range.lowest; z <= range.highest; ++z) reached_.push_back(CountsOf(row.z + z));
  AddClouds(corners_.data(), shares_.data(), reached_.data(), range.lowest, layout.n,
            layout.row_stride);
}

int32_t* PartialDeposit::CountsOf(int z) {
  Plane& plane = planes_[Wrap(z, workspace_->grid().n_los)];
  if (!plane) {
    plane = workspace_->NewPlane();
    std::fill_n(plane.counts(), PaddedCounts(workspace_->layout()), 0);
  }
  return plane.counts();
}

Cube PartialDeposit::Sum(Workspace& workspace, std::span<PartialDeposit> parts) {
  Cube sum(workspace.grid().n_los);
  workspace.ParallelFor(workspace.grid().n_los, [&](int z, Scratch) {
    const auto hit = [z](const PartialDeposit& part) { return static_cast<bool>(part.planes_[z]); };
    if (std::ranges::none_of(parts, hit)) parts.front().CountsOf(z);
    for (PartialDeposit& part : parts) {
      Plane plane = std::move(part.planes_[z]);
      if (plane && sum[z]) {
        AddCounts(plane.counts(), sum[z].counts(), PaddedCounts(workspace.layout()));
      } else if (plane) {
        sum[z] = std::move(plane);
      }
    }
    FoldPadding(workspace.layout(), sum[z].counts());
  });
  return sum;
}

}  // namespace ksztau
