#include "core/sky/cosine.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/base/memory.h"
#include "core/nn/state.h"
#include "core/sky/cpu/rows.h"

namespace ksztau {
namespace {

constexpr float kRootTwo = std::numbers::sqrt2_v<float>;

// For a pixel: about what the FFT and its two passes cost on the host.
constexpr int64_t kMostMultiplications = 200;

// [frequency, pixel]
at::Tensor Cosines(int64_t reach, int64_t side, at::Device device) {
  const auto length = static_cast<double>(side);
  const at::Tensor index = at::arange(side, at::dtype(at::kDouble).device(device));
  const at::Tensor cosines =
      at::outer(index.slice(0, 0, reach) * (std::numbers::pi / length), index + 0.5)
          .cos_()
          .mul_(std::sqrt(2 / length))
          .to(at::kFloat);
  cosines[0].div_(kRootTwo);
  return cosines;
}

// Only those that the host uses are kept. A GPU makes the rest when it needs them.
at::Tensor FirstCosines(const at::Tensor& kept, int64_t reach) {
  return reach <= kept.size(0) ? kept.slice(0, 0, reach)
                               : Cosines(reach, kept.size(1), kept.device());
}

// A GPU has multiplications to spare.
bool IsFasterByMatrix(const at::Tensor& values, int64_t side, int64_t reach) {
  return !values.is_cpu() || reach * (side + reach) / side <= kMostMultiplications;
}

// The rows of a tensor [..., side, width] on the host, through all of its maps.
template <typename Value>
class RowsOf {
 public:
  explicit RowsOf(const at::Tensor& tensor) : tensor_(tensor.contiguous()) {}

  int64_t size() const { return tensor_.numel() / tensor_.size(-1); }
  Value* operator[](int64_t row) const {
    return static_cast<Value*>(tensor_.data_ptr()) + row * width_;
  }
  const at::Tensor& tensor() const { return tensor_; }

 private:
  at::Tensor tensor_;
  int64_t width_ = tensor_.size(-1);
};

at::Tensor EmptyMaps(const at::Tensor& like, int64_t side, int64_t width, at::ScalarType type) {
  std::vector<int64_t> shape = like.sizes().vec();
  shape.end()[-2] = side;
  shape.back() = width;
  return at::empty(shape, type);
}

// Calls work(map, y) for each row of each map, on all threads.
void ForEachRow(int64_t rows, int64_t side, const std::function<void(int64_t, int64_t)>& work) {
  at::parallel_for(0, rows, at::internal::GRAIN_SIZE / side, [&](int64_t first, int64_t end) {
    for (int64_t row = first; row < end; ++row) work(row / side, row % side);
  });
}

Complex Scaled(Complex value, float scale) {
  return {.re = value.re * scale, .im = value.im * scale};
}

at::Tensor ModesByFourier(const at::Tensor& maps, const Complex* phases) {
  const int64_t n = maps.size(-1);
  const RowsOf<float> pixels(maps);
  const RowsOf<float> result(EmptyMaps(maps, n, n, at::kFloat));
  ForEachRow(pixels.size(), n, [&](int64_t map, int64_t y) {
    cpu::FoldRow(pixels[map * n + y], result[map * n + cpu::FoldedPlace(y, n)], n);
  });
  const RowsOf<Complex> fourier(at::fft_rfft2(result.tensor()));
  ForEachRow(pixels.size(), n, [&](int64_t map, int64_t y) {
    float* row = result[map * n + y];
    cpu::FourierToCosines(fourier[map * n + y], fourier[map * n + (n - y) % n],
                          Scaled(phases[y], (y == 0 ? 1 / kRootTwo : 1) / static_cast<float>(n)),
                          phases, row, n);
    row[0] /= kRootTwo;
  });
  return result.tensor();
}

at::Tensor MapsByFourier(const at::Tensor& modes, int64_t n, const Complex* phases) {
  const int64_t reach = modes.size(-1);
  const RowsOf<float> given(modes);
  const RowsOf<Complex> fourier(EmptyMaps(modes, n, n / 2 + 1, at::kComplexFloat));
  ForEachRow(fourier.size(), n, [&](int64_t map, int64_t y) {
    thread_local std::vector<float> both;
    both.assign(2 * (n + 1), 0);
    float* padded = both.data();
    for (const int64_t k : {y, n - y}) {
      if (k < reach) std::copy_n(given[map * reach + k], reach, padded);
      padded[0] *= kRootTwo;
      padded += n + 1;
    }
    cpu::CosinesToFourier(both.data(), &both[n + 1],
                          Scaled(phases[y], (y == 0 ? kRootTwo : 1) / static_cast<float>(2 * n)),
                          phases, fourier[map * n + y], n);
  });
  const RowsOf<float> folded(at::fft_irfft2(fourier.tensor(), {{n, n}}, {-2, -1}, "forward"));
  const RowsOf<float> pixels(EmptyMaps(modes, n, n, at::kFloat));
  ForEachRow(pixels.size(), n, [&](int64_t map, int64_t y) {
    cpu::UnfoldRow(folded[map * n + cpu::FoldedPlace(y, n)], pixels[map * n + y], n);
  });
  return pixels.tensor();
}

}  // namespace

CosineTransform::CosineTransform(int64_t side) {
  KeepFreedMemory();
  cosines_ = RegisterDerived(*this, "cosines", Cosines(kMostMultiplications, side, at::kCPU));
  const at::Tensor angles =
      at::arange(side, at::kDouble) * (-std::numbers::pi / 2 / static_cast<double>(side));
  phases_ = at::polar(at::ones_like(angles), angles).to(at::kComplexFloat);
}

at::Tensor CosineTransform::ToModes(const at::Tensor& maps, int64_t reach) const {
  const int64_t side = maps.size(-1);
  reach = std::min(reach, side);
  if (IsFasterByMatrix(maps, side, reach)) {
    const at::Tensor cosines = FirstCosines(cosines_, reach);
    return at::matmul(cosines, at::matmul(maps, cosines.t()));
  }
  const at::Tensor all = ModesByFourier(maps, RowsOf<Complex>(phases_)[0]);
  return all.slice(-2, 0, reach).slice(-1, 0, reach).contiguous();
}

at::Tensor CosineTransform::ToMaps(const at::Tensor& modes) const {
  const int64_t side = cosines_.size(1);
  const int64_t reach = modes.size(-1);
  if (IsFasterByMatrix(modes, side, reach)) {
    const at::Tensor cosines = FirstCosines(cosines_, reach);
    return at::matmul(at::matmul(cosines.t(), modes), cosines);
  }
  return MapsByFourier(modes, side, RowsOf<Complex>(phases_)[0]);
}

at::Tensor ModeRadii(int64_t side) {
  const at::Tensor index = at::arange(side, at::kDouble);
  return at::hypot(index.unsqueeze(0), index.unsqueeze(1));
}

}  // namespace ksztau
