#include "core/sim/tensor/transforms.h"

#include <algorithm>

namespace ksztau {
namespace {

at::Tensor Wavenumbers(int n, double cell_mpc_h) {
  std::vector<float> k(n);
  for (int i = 0; i < n; ++i) k[i] = static_cast<float>(WavenumberHMpc(i, n, cell_mpc_h));
  return at::tensor(k);
}

// [order, index]: (ik)⁰, ik and (ik)². The Nyquist mode's derivative is not a real field on the
// grid, and counts as zero.
at::Tensor PowersOfIk(const at::Tensor& wavenumbers) {
  const at::Tensor k = wavenumbers.clone();
  if (k.size(0) % 2 == 0) k[k.size(0) / 2] = 0;
  const at::Tensor ik = at::complex(at::zeros_like(k), k);
  return at::stack({at::ones_like(ik), ik, ik * ik});
}

}  // namespace

Transforms::Transforms(const Grid& grid, at::Device device, int64_t slab_cells)
    : grid_(grid),
      complex_(at::device(device).dtype(at::kComplexFloat)),
      slab_cells_(slab_cells),
      k_los_(Wavenumbers(grid.n_los, grid.CellMpcH()).to(device)) {
  const at::Tensor k_side = Wavenumbers(grid.n_side, grid.CellMpcH());
  k_side_ = k_side.to(device);
  const at::Tensor powers = PowersOfIk(k_side).to(device);
  derivatives_ = powers.slice(1, 0, grid.n_side / 2 + 1).reshape({3, 1, 1, -1}) *
                 powers.reshape({1, 3, -1, 1});
}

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

at::Tensor Transforms::ToColumns(const at::Tensor& planes, int first_y, int rows) {
  return at::fft_fft(planes.narrow(1, first_y, rows).permute({1, 2, 0})).contiguous();
}

void Transforms::FromColumns(const at::Tensor& columns, int first_y, const at::Tensor& planes) {
  planes.narrow(1, first_y, columns.size(0))
      .copy_(at::fft_ifft(columns, {}, -1, kUnnormalised).permute({2, 0, 1}));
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
  return at::empty({1, slab.planes, slab.n_side, slab.n_side}, complex_.dtype(at::kFloat));
}

at::Tensor Transforms::ToValues(std::span<const Derivative> fields,
                                const kernel::Slab& slab) const {
  const int n = slab.n_side;
  const at::Tensor modes = at::empty({std::ssize(fields), slab.planes, n, n / 2 + 1}, complex_);
  for (int64_t i = 0; i < std::ssize(fields); ++i) {
    const auto& [planes, x, y] = fields[i];
    at::Tensor field = modes[i];
    at::mul_out(field, planes.narrow(0, slab.first_z, slab.planes), derivatives_[x][y]);
  }
  return at::fft_irfft2(modes, {{n, n}}, {-2, -1}, kUnnormalised).contiguous();
}

void Transforms::FromValues(const at::Tensor& values, const kernel::Slab& slab,
                            const at::Tensor& planes) {
  planes.narrow(0, slab.first_z, slab.planes).copy_(at::fft_rfft2(values)[0]);
}

}  // namespace ksztau
