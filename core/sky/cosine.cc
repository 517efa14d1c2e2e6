#include "core/sky/cosine.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/nn/state.h"

namespace ksztau {

namespace {

// Up to so many modes, a matrix product beats a Fourier transform.
constexpr int64_t kMostModesByMatrix = 256;

}  // namespace

CosineTransform::CosineTransform(int64_t side) {
  const auto length = static_cast<double>(side);
  const at::Tensor index = at::arange(side, at::kDouble);
  const at::Tensor wavenumbers = index * (std::numbers::pi / length);
  const at::Tensor norms = at::full_like(index, std::sqrt(2 / length));
  norms[0].div_(std::numbers::sqrt2);
  const auto lowest = [](const at::Tensor& all) {
    return all.slice(0, 0, kMostModesByMatrix).unsqueeze(1);
  };
  const at::Tensor cosines = at::cos(lowest(wavenumbers) * (index + 0.5)) * lowest(norms);
  cosines_ = RegisterDerived(*this, "cosines", cosines.to(at::kFloat));
  const auto phases = [&](const at::Tensor& sizes, double pixels) {
    return at::view_as_real(at::polar(sizes, pixels * wavenumbers)).to(at::kFloat);
  };
  to_modes_ = RegisterDerived(*this, "to_modes", phases(norms, -0.5));
  // A real transform counts each mode but the first twice.
  to_maps_ = RegisterDerived(*this, "to_maps", phases(norms.reciprocal() / length, 0.5));
}

// A cosine transform is the real part of a Fourier transform of twice the length, half a pixel on.
at::Tensor CosineTransform::ToModes(const at::Tensor& maps, int64_t reach) const {
  const int64_t side = maps.size(-1);
  reach = std::min(reach, side);
  if (reach <= kMostModesByMatrix) {
    const at::Tensor cosines = cosines_.slice(0, 0, reach);
    return at::matmul(cosines, at::matmul(maps, cosines.t()));
  }
  const at::Tensor phases = at::view_as_complex(to_modes_.slice(0, 0, reach));
  const auto columns_to_rows = [&](const at::Tensor& values) {
    return at::real(at::fft_rfft(values.mT(), 2 * side).slice(-1, 0, reach).mul_(phases));
  };
  return columns_to_rows(columns_to_rows(maps)).contiguous();
}

at::Tensor CosineTransform::ToMaps(const at::Tensor& modes) const {
  const int64_t side = cosines_.size(1);
  const int64_t reach = modes.size(-1);
  if (reach <= kMostModesByMatrix) {
    const at::Tensor cosines = cosines_.slice(0, 0, reach);
    return at::matmul(at::matmul(cosines.t(), modes), cosines);
  }
  const at::Tensor phases = at::view_as_complex(to_maps_.slice(0, 0, reach));
  const auto columns_to_rows = [&](const at::Tensor& values) {
    return at::fft_irfft(values.mT() * phases, 2 * side, -1, "forward").slice(-1, 0, side);
  };
  return columns_to_rows(columns_to_rows(modes)).contiguous();
}

at::Tensor ModeRadii(int64_t side) {
  const at::Tensor index = at::arange(side, at::kDouble);
  return at::hypot(index.unsqueeze(0), index.unsqueeze(1));
}

}  // namespace ksztau
