#pragma once

// What lies between the reionization-era kSZ and a telescope's map. Powers are C_ℓ in µK² sr, on
// the sky: before the beam. An observed dataset is drawn afresh from these whenever it is read, so
// the functions here are part of the stored format. The presets are not.

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/sim/spec.h"

namespace ksztau {

struct NoiseSample {
  double ell;
  double power;
};

struct Experiment {
  double beam_arcmin = 0;  // The FWHM of a Gaussian.
  double white_uk_arcmin = 0;
  // What cleaning leaves beside that noise: D_ℓ at ℓ = 3000 in µK², or else a table.
  double foreground_uk2 = 0;
  std::vector<NoiseSample> noise_table{};
  // Each map draws a factor on each of these two powers.
  Range late_ksz_factor{.low = 0.5, .high = 1.5};
  Range foreground_factor{.low = 0.9, .high = 1.1};
  uint64_t seed = 0;

  double Beam(double ell) const;
  double WhitePower() const;  // In the map, so after the beam.
  // After the beam too, since without it a table's far end would overflow.
  double ForegroundPower(double ell) const;
};

// so, s4, spt3g or hd.
Experiment PresetExperiment(std::string_view name);

// Throws InvalidInput, also for maps that are too coarse to reach past the primary CMB.
void Validate(const Experiment& experiment, int side, double field_deg);

double LensedCmbPower(double ell);
double LateKszPower(double ell);

}  // namespace ksztau
