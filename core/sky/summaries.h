#pragma once

#include <cstdint>
#include <vector>

#include "core/sky/cosine.h"

namespace ksztau {

// Statistics of a square map that its flips, transposes, sign and mean leave unchanged. They rest
// on the cosine transform, which needs no taper on a map that is not periodic. Thread-safe.
class Summaries : public torch::nn::Module {
 public:
  // Up to `bands` log band powers and the moments of up to `octaves` wavelet scales: a small map
  // gets fewer, so that none is empty. None is for modes up to `min_radius`.
  Summaries(int64_t side, int bands, int octaves, double min_radius = 0);

  // The band powers come first.
  int64_t Bands() const { return modes_per_band_.size(0); }
  int64_t Size() const;

  // [maps, side, side] → [maps, Size()]. Finite for any map of ordinary magnitude.
  at::Tensor operator()(const at::Tensor& maps) const;

 private:
  at::Tensor LogBandPowers(const at::Tensor& modes) const;
  at::Tensor WaveletMoments(const at::Tensor& modes) const;

  std::shared_ptr<CosineTransform> transform_;
  at::Tensor band_of_mode_;
  at::Tensor modes_per_band_;
  std::vector<at::Tensor> wavelets_;  // Finest first, each cropped to the modes that it passes.
};

}  // namespace ksztau
