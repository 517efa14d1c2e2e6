#pragma once

#include <complex>
#include <vector>

#include "core/sim/light_cone.h"

namespace ksztau {

// How the planes of the light cone become pixels, along one axis; the other is treated alike.
//
// Each plane is resampled onto one grid of angles, where the planes are summed. For kPaper that
// grid is the map. For kSky it is finer and wider, and the sum goes through one sharp low-pass
// filter that also undoes the short resampling kernel. This is a non-uniform FFT (Barnett et al.
// 2019): it equals exact band-limited interpolation of every plane, at four taps a sample.
struct Sightlines {
  // Sample s of a plane is Σ_t weights[s · taps + t] · cells[(first_cell[s] + t) mod n_side].
  struct Resampling {
    std::vector<int> first_cell;
    std::vector<float> weights;
  };

  int samples = 0;
  int taps = 0;
  std::vector<Resampling> planes;  // As in LightCone; empty for its margins.

  // kSky only. The samples span `low_pass.size()` pixels, of which the map is the first n_side
  // after filtering. Multiplies the samples' Fourier modes, in the order of that shorter transform.
  std::vector<std::complex<float>> low_pass;
};

Sightlines MakeSightlines(const BoxSpec& box, const LightCone& cone);

// The response of a kSky map, at a frequency given as a share of the pixels' Nyquist frequency.
// It reaches zero at the Nyquist frequency of the nearest plane's cells.
double BandLimit(const BoxSpec& box, double frequency);

}  // namespace ksztau
