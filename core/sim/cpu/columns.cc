#include "core/sim/cpu/columns.h"

#include <algorithm>
#include <array>

#include "core/sim/cpu/tile.h"
#include "core/sim/cpu/vectorised.h"

namespace ksztau {
namespace {

constexpr int kTileWidth = 16;
constexpr int kMaxCubes = 3;
static_assert(kMaxCubes * kTileWidth + 3 <= Scratch::kLines);

}  // namespace

void TransformColumns(Workspace& workspace, std::span<Cube* const> cubes, bool read_first,
                      const std::function<void(const Column&)>& transform) {
  const PlaneLayout& layout = workspace.layout();
  const int count = static_cast<int>(cubes.size());
  std::array<std::vector<Complex*>, kMaxCubes> planes;
  for (int c = 0; c < count; ++c) {
    for (const Plane& plane : *cubes[c]) planes.at(c).push_back(plane.modes());
  }
  workspace.ParallelFor(layout.mode_lines, [&](int x, Scratch scratch) {
    const auto tile = [&](int c) { return scratch.lines.From(c * kTileWidth); };
    for (int first_y = 0; first_y < layout.n; first_y += kTileWidth) {
      const int first = x * layout.mode_stride + first_y;
      if (read_first) GatherTile(planes[0], first, kTileWidth, tile(0));
      for (int i = 0; i < std::min(kTileWidth, layout.n - first_y); ++i) {
        const std::array lines = {tile(0)[i], tile(1)[i], tile(2)[i]};
        transform({.x_index = x,
                   .y_index = first_y + i,
                   .lines = std::span(lines).first(count),
                   .spare = tile(kMaxCubes)});
      }
      for (int c = 0; c < count; ++c) ScatterTile(tile(c), planes[c], first, kTileWidth);
    }
  });
}

KSZTAU_VECTORISED void Differentiate(const Axis& axis, const Complex* in, Complex* out) {
  const Complex* signed_k = axis.derivative.data();
  const auto n = std::ssize(axis.derivative);
  for (int i = 0; i < n; i += 4) {
    const FourComplex modes = *reinterpret_cast<const FourComplex*>(in + i);
    *reinterpret_cast<FourComplex*>(out + i) =
        *reinterpret_cast<const FourComplex*>(signed_k + i) * KSZTAU_SWAP_PARTS(modes);
  }
}

}  // namespace ksztau
