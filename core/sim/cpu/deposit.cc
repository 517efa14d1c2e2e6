#include "core/sim/cpu/deposit.h"

#include <emmintrin.h>

#include <algorithm>
#include <array>
#include <climits>

#include "core/base/numeric.h"
#include "core/sim/cpu/vectorised.h"

namespace ksztau {
namespace {

// Few enough particles that their clouds, and the nodes that those reach, stay in the first cache.
constexpr int kChunk = 128;
// Neighbours write overlapping memory, and a load that partly overlaps a pending store stalls.
// Taking every eighth particle in turn keeps them apart.
constexpr int kInterleave = 8;
constexpr int kPrefetchEvery = 4;

// The clouds of a run of particles along a row.
struct alignas(kCacheLineBytes) Clouds {
  // The first of each cloud's 27 nodes: its offset in a plane, and that plane from the row's own.
  std::array<int, kChunk> offset;
  std::array<int, kChunk> plane;
  // Each particle's counts shared along x, and a zero to fill the vector.
  std::array<float, 4 * kChunk> along_x;
  std::array<std::array<float, kChunk>, 9> along_z_and_y;
  int count;
  int lowest_plane;
  int highest_plane;
};

[[gnu::always_inline]] inline int WrapNode(int node, int n, float inverse_n) {
  return node - n * static_cast<int>(floorf((static_cast<float>(node) + 0.5F) * inverse_n));
}

KSZTAU_VECTORISED void ShapeClouds(const ParticleRow& row, int first, int n, int row_stride,
                                   Clouds& clouds) {
  const auto [y, z, dx, dy, dz, counts] = row;
  const float inverse_n = 1 / static_cast<float>(n);
  const int count = std::min(kChunk, n - first);
  int lowest = INT_MAX;
  int highest = INT_MIN;
#pragma GCC ivdep
  for (int i = 0; i < count; ++i) {
    const int x = first + i;
    const Cloud along_x = TriangularCloud(dx[x]);
    const Cloud along_y = TriangularCloud(dy[x]);
    const Cloud along_z = TriangularCloud(dz[x]);
    clouds.offset[i] = WrapNode(y + along_y.middle - 1, n, inverse_n) * row_stride +
                       WrapNode(x + along_x.middle - 1, n, inverse_n);
    const int plane = along_z.middle - 1;
    clouds.plane[i] = plane;
    lowest = plane < lowest ? plane : lowest;
    highest = plane > highest ? plane : highest;
    clouds.along_x[4 * i] = counts[x] * along_x.below;
    clouds.along_x[4 * i + 1] = counts[x] * along_x.at;
    clouds.along_x[4 * i + 2] = counts[x] * along_x.above;
    clouds.along_x[4 * i + 3] = 0;
    const auto share_along_y = [&](int from, float share) {
      clouds.along_z_and_y[from][i] = share * along_y.below;
      clouds.along_z_and_y[from + 1][i] = share * along_y.at;
      clouds.along_z_and_y[from + 2][i] = share * along_y.above;
    };
    share_along_y(0, along_z.below);
    share_along_y(3, along_z.at);
    share_along_y(6, along_z.above);
  }
  clouds.count = count;
  clouds.lowest_plane = lowest;
  clouds.highest_plane = highest + 2;
}

// In both functions, `planes` starts at the clouds' lowest. The sums can wait for only a few cache
// lines at once, so this asks for most of them first.
void PrefetchNodes(const Clouds& clouds, int32_t* const* planes, ptrdiff_t row_stride) {
  for (int i = 0; i < clouds.count; i += kPrefetchEvery) {
    for (int z = 0; z < 3; ++z) {
      const int32_t* first = planes[clouds.plane[i] - clouds.lowest_plane + z] + clouds.offset[i];
      for (int y = 0; y < 3; ++y) __builtin_prefetch(first + (y + 1) * row_stride);
    }
  }
}

KSZTAU_VECTORISED void AddClouds(const Clouds& clouds, int32_t* const* planes,
                                 ptrdiff_t row_stride) {
  const ptrdiff_t count = clouds.count;
  const int lowest_plane = clouds.lowest_plane;
  for (int start = 0; start < kInterleave; ++start) {
    for (ptrdiff_t i = start; i < count; i += kInterleave) {
      const __m128 along_x = _mm_load_ps(&clouds.along_x[4 * i]);
      int32_t* const* own_planes = planes + (clouds.plane[i] - lowest_plane);
      const ptrdiff_t offset = clouds.offset[i];
#pragma GCC unroll 3
      for (int z = 0; z < 3; ++z) {
        int32_t* first = own_planes[z] + offset;
#pragma GCC unroll 3
        for (int y = 0; y < 3; ++y) {
          auto* nodes = reinterpret_cast<__m128i*>(first + y * row_stride);
          const __m128i added =
              _mm_cvtps_epi32(along_x * _mm_set1_ps(clouds.along_z_and_y[3 * z + y][i]));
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
    : workspace_(&workspace), planes_(workspace.grid().n_los) {}

void PartialDeposit::Add(const ParticleRow& row) {
  const PlaneLayout& layout = workspace_->layout();
  Clouds clouds;
  for (int first = 0; first < layout.n; first += kChunk) {
    ShapeClouds(row, first, layout.n, layout.row_stride, clouds);
    int32_t* const* planes = Reach(row.z + clouds.lowest_plane, row.z + clouds.highest_plane);
    PrefetchNodes(clouds, planes, layout.row_stride);
    AddClouds(clouds, planes, layout.row_stride);
  }
}

int32_t* const* PartialDeposit::Reach(int lowest_z, int highest_z) {
  if (lowest_z < reached_from_ || highest_z >= reached_from_ + std::ssize(reached_)) {
    reached_from_ = lowest_z;
    reached_.clear();
    for (int z = lowest_z; z <= highest_z; ++z) reached_.push_back(CountsOf(z));
  }
  return &reached_[lowest_z - reached_from_];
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
