#include "core/sky/cosine.h"

#include <cmath>
#include <numbers>

#include "core/nn/state.h"

namespace ksztau {

CosineTransform::CosineTransform(int64_t side) {
  const auto length = static_cast<double>(side);
  const at::Tensor index = at::arange(side, at::kDouble);
  const at::Tensor cosines =
      at::cos(at::outer(index, index + 0.5) * (std::numbers::pi / length)) * std::sqrt(2 / length);
  cosines[0].div_(std::numbers::sqrt2);
  cosines_ = RegisterDerived(*this, "cosines", cosines.to(at::kFloat));
}

at::Tensor CosineTransform::ToModes(const at::Tensor& maps, int64_t reach) const {
  const at::Tensor cosines = cosines_.slice(0, 0, reach);
  return at::matmul(cosines, at::matmul(maps, cosines.t()));
}

at::Tensor CosineTransform::ToMaps(const at::Tensor& modes) const {
  const at::Tensor cosines = cosines_.slice(0, 0, modes.size(-1));
  return at::matmul(at::matmul(cosines.t(), modes), cosines);
}

at::Tensor ModeRadii(int64_t side) {
  const at::Tensor index = at::arange(side, at::kDouble);
  return at::hypot(index.unsqueeze(0), index.unsqueeze(1));
}

}  // namespace ksztau
