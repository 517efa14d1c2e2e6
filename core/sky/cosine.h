#pragma once

#include <torch/nn/module.h>

namespace ksztau {

// The orthonormal cosine transform of square maps, which need not be periodic. In fp32, and
// without gradients. Thread-safe.
class CosineTransform : public torch::nn::Module {
 public:
  explicit CosineTransform(int64_t side);

  // [..., side, side] → [..., reach, reach]: the lowest modes, or all if there are fewer.
  at::Tensor ToModes(const at::Tensor& maps, int64_t reach) const;
  at::Tensor ToModes(const at::Tensor& maps) const { return ToModes(maps, maps.size(-1)); }
  // Modes beyond those given are zero.
  at::Tensor ToMaps(const at::Tensor& modes) const;

 private:
  at::Tensor cosines_;  // [frequency, pixel]
  at::Tensor phases_;   // See cpu::FourierToCosines. Always on the host.
};

// [side, side] in fp64. A radius counts half waves across the map, so the pixels' Nyquist frequency
// is at `side`.
at::Tensor ModeRadii(int64_t side);

inline double EllPerRadius(double field_deg) { return 180 / field_deg; }

}  // namespace ksztau
