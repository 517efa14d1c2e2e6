#pragma once

#include <cstdint>
#include <vector>

#include "core/sky/cosine.h"

namespace ksztau {

// Statistics of a square map that its flips, transposes, sign and mean leave unchanged. They rest
// on the cosine transform, which needs no taper on a map that is not periodic. Thread-safe.
class Summaries : public torch::nn::Module {
 public:
  // A small map gets fewer of each, so that none is empty.
  struct Counts {
    int bands = 0;      // Log band powers.
    int octaves = 0;    // Wavelet scales.
    int envelopes = 0;  // Pairs of neighbouring scales, from the finest.
  };
  // None is for modes up to `min_radius`.
  Summaries(int64_t side, Counts counts, double min_radius = 0);

  // The band powers come first.
  int64_t Bands() const { return modes_per_band_.size(0); }
  int64_t Size() const;

  // [maps, side, side] → [maps, Size()]. Finite for any map of ordinary magnitude.
  at::Tensor operator()(const at::Tensor& maps) const;

 private:
  at::Tensor LogBandPowers(const at::Tensor& modes) const;
  at::Tensor Amplitudes(const at::Tensor& modes) const;
  at::Tensor EnvelopeSpectra(const at::Tensor& amplitudes) const;

  std::shared_ptr<CosineTransform> transform_;
  at::Tensor band_ends_;  // [row, edge]: how many modes of the row lie within each edge.
  at::Tensor modes_per_band_;
  int64_t envelopes_ = 0;
  at::Tensor envelope_bands_;         // [mode, band], whose columns average.
  std::vector<at::Tensor> wavelets_;  // Finest first, each cropped to the modes that it passes.
};

}  // namespace ksztau
