#pragma once

#include <ATen/ATen.h>

#include <array>
#include <functional>
#include <vector>

#include "core/sim/grid.h"
#include "core/sim/tensor/launch.h"

namespace ksztau {

// LibTorch's name for an inverse transform that does not divide by the length.
inline constexpr const char* kUnnormalised = "forward";

// A copy of `values` on the device, as bytes.
template <typename T>
at::Tensor Upload(const std::vector<T>& values, at::Device device) {
  const auto bytes = static_cast<int64_t>(values.size() * sizeof(T));
  return at::from_blob(const_cast<T*>(values.data()), {bytes}, at::kByte)
      .to(device, at::kByte, /*non_blocking=*/false, /*copy=*/true);
}

template <typename T>
T* Data(const at::Tensor& tensor) {
  TORCH_CHECK(tensor.is_contiguous(), "kernels index contiguous memory");
  return static_cast<T*>(tensor.data_ptr());
}

// Fourier transforms of fields that are kept as "planes": the modes [z, ky, kx ≥ 0] of each plane.
// They go a slab at a time, so that their scratch space is small beside a field. None normalises.
class Transforms {
 public:
  // ∂ˣ∂ʸ of a field.
  struct Derivative {
    at::Tensor planes;
    int x = 0;
    int y = 0;
  };

  Transforms(const Grid& grid, const Device& device, int64_t slab_cells);

  at::Tensor NewPlanes() const;

  // Along the line of sight. Columns have the shape [ky, kx, kz].
  void ForEachColumns(
      const std::function<void(const kernel::Columns&, kernel::Extent)>& body) const;
  at::Tensor NewColumns(kernel::Extent extent, int fields) const;  // [field, ky, kx, kz]
  at::Tensor ToColumns(const at::Tensor& planes, int first_y, int rows) const;
  void FromColumns(const at::Tensor& columns, int first_y, const at::Tensor& planes) const;

  // Across planes. Values have the shape [z, y, x].
  void ForEachSlab(const std::function<void(const kernel::Slab&, kernel::Extent)>& body) const;
  at::Tensor NewValues(const kernel::Slab& slab) const;
  static at::Tensor ToValues(const at::Tensor& planes, const kernel::Slab& slab);
  // Six fields' values, for Slab::Unpair.
  at::Tensor ToPairs(const std::array<Derivative, 6>& fields, const kernel::Slab& slab) const;
  static void FromValues(const at::Tensor& values, const kernel::Slab& slab,
                         const at::Tensor& planes);

 private:
  // Of two matrices whose rows are contiguous.
  void Transpose(const at::Tensor& from, const at::Tensor& to) const;

  Grid grid_;
  Device device_;
  at::TensorOptions complex_;
  int64_t slab_cells_;
  at::Tensor k_los_;
  at::Tensor k_side_;
};

}  // namespace ksztau
