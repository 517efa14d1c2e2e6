#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ksztau {

// The angular power spectrum of square flat-sky maps, as cosmologists quote it: the mean is
// removed, a Hann taper is applied and its power divided out, and ℓ(ℓ+1)C_ℓ/2π is averaged over the
// modes with low ≤ ℓ < high. Thread-safe.
class BandPowers {
 public:
  static constexpr int kMaxBands = 1000;

  // Without `edges`, bands are close to even in log ℓ, up to the pixels' Nyquist frequency. Throws
  // InvalidInput unless the edges rise and every band holds a mode.
  BandPowers(int side, double field_deg, std::vector<double> edges = {});

  const std::vector<double>& edges() const { return edges_; }

  // From ΔT/T to µK², one value for each band. It is tensor work.
  std::vector<double> operator()(std::span<const float> map) const;

 private:
  int side_;
  std::vector<double> edges_;
  std::vector<float> taper_;  // Along one axis.
  // For each mode [ky, kx ≥ 0], its band or −1, and the weight of its squared modulus there.
  std::vector<int16_t> band_of_mode_;
  std::vector<float> weight_of_mode_;
  std::vector<int64_t> modes_in_band_;
};

}  // namespace ksztau
