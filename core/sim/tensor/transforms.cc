#include "core/sim/tensor/transforms.h"

#include <algorithm>

#include "core/device/torch_device.h"

namespace ksztau {
namespace {

at::Tensor Wavenumbers(int n, double cell_mpc_h) {
  std::vector<float> k(n);
  for (int i = 0; i < n; ++i) k[i] = static_cast<float>(WavenumberHMpc(i, n, cell_mpc_h));
  return at::tensor(k);
}

}  // namespace

Transforms::Transforms(const Grid& grid, const Device& device, int64_t slab_cells)
    : grid_(grid),
      device_(device),
      complex_(at::device(ToTorch(device)).dtype(at::kComplexFloat)),
      slab_cells_(slab_cells),
      k_los_(Wavenumbers(grid.n_los, grid.CellMpcH()).to(ToTorch(device))),
      k_side_(Wavenumbers(grid.n_side, grid.CellMpcH()).to(ToTorch(device))) {}

at::Tensor Transforms::NewPlanes() const {
  return at::empty({grid_.n_los, grid_.n_side, grid_.n_side / 2 + 1}, complex_);
}

void Transforms::ForEachColumns(
    const std::function<void(const kernel::Columns&, kernel::Extent)>& body) const {
  const int n = grid_.n_side;
  const auto rows = static_cast<int>(std::clamp<int64_t>(slab_cells_ / grid_.n_los / n, 1, n));
  for (int first = 0; first < n; first += rows) {
    body({.n_los = grid_.n_los,
          .n_side = n,
          .first_y = first,
          .k_los = Data<float>(k_los_),
          .k_side = Data<float>(k_side_)},
         {.inner = grid_.n_los, .middle = n / 2 + 1, .outer = std::min(rows, n - first)});
  }
}

at::Tensor Transforms::NewColumns(kernel::Extent extent, int fields) const {
  return at::empty({fields, extent.outer, extent.middle, extent.inner}, complex_);
}

void Transforms::Transpose(const at::Tensor& from, const at::Tensor& to) const {
  const auto rows = static_cast<int>(from.size(0));
  const auto columns = static_cast<int>(from.size(1));
  constexpr int kTile = kernel::Transpose::kTile;
  Launch(device_, {.inner = CeilDiv(columns, kTile), .middle = CeilDiv(rows, kTile), .outer = 1},
         kernel::Transpose{.rows = rows,
                           .columns = columns,
                           .from = Data<Complex>(from[0]),
                           .from_stride = from.stride(0),
                           .to = Data<Complex>(to[0]),
                           .to_stride = to.stride(0)});
}

at::Tensor Transforms::ToColumns(const at::Tensor& planes, int first_y, int rows) const {
  const at::Tensor columns = at::empty({rows, planes.size(2), planes.size(0)}, complex_);
  Transpose(planes.narrow(1, first_y, rows).view({planes.size(0), -1}), columns.flatten(0, 1));
  return at::fft_fft(columns).contiguous();
}

void Transforms::FromColumns(const at::Tensor& columns, int first_y,
                             const at::Tensor& planes) const {
  Transpose(at::fft_ifft(columns.flatten(0, 1), {}, -1, kUnnormalised).contiguous(),
            planes.narrow(1, first_y, columns.size(0)).view({planes.size(0), -1}));
}

void Transforms::ForEachSlab(
    const std::function<void(const kernel::Slab&, kernel::Extent)>& body) const {
  const int n = grid_.n_side;
  const auto most = static_cast<int>(std::clamp<int64_t>(slab_cells_ / n / n, 1, grid_.n_los));
  for (int first = 0; first < grid_.n_los; first += most) {
    const int planes = std::min(most, grid_.n_los - first);
    body({.n_side = n, .first_z = first, .planes = planes},
         {.inner = n, .middle = n, .outer = planes});
  }
}

at::Tensor Transforms::NewValues(const kernel::Slab& slab) const {
  return at::empty({slab.planes, slab.n_side, slab.n_side}, complex_.dtype(at::kFloat));
}

at::Tensor Transforms::ToValues(const at::Tensor& planes, const kernel::Slab& slab) {
  return at::fft_irfft2(planes.narrow(0, slab.first_z, slab.planes), {{slab.n_side, slab.n_side}},
                        {-2, -1}, kUnnormalised)
      .contiguous();
}

at::Tensor Transforms::ToPairs(const std::array<Derivative, 6>& fields,
                               const kernel::Slab& slab) const {
  const int n = slab.n_side;
  const at::Tensor modes = at::empty({kernel::PairFields::kPairs, slab.planes, n, n}, complex_);
  kernel::PairFields pair{.n_side = n,
                          .planes = slab.planes,
                          .k_side = Data<float>(k_side_),
                          .fields = {},
                          .pairs = Data<Complex>(modes)};
  std::ranges::transform(fields, pair.fields, [&](const Derivative& field) {
    return kernel::PairFields::Field{
        .modes = Data<Complex>(field.planes[slab.first_z]), .x = field.x, .y = field.y};
  });
  Launch(device_, {.inner = n / 2 + 1, .middle = n, .outer = slab.planes}, pair);
  return at::fft_ifft2(modes, {}, {-2, -1}, kUnnormalised).contiguous();
}

void Transforms::FromValues(const at::Tensor& values, const kernel::Slab& slab,
                            const at::Tensor& planes) {
  planes.narrow(0, slab.first_z, slab.planes).copy_(at::fft_rfft2(values));
}

}  // namespace ksztau
