#pragma once

#include <vector>

namespace ksztau {

// The estimator behind the published figures, written apart from the product's own summaries: mean
// removed, Hann taper with its power divided out. `ksz` is a square map of ΔT/T.
struct Multipole {
  double ell;
  double power_uk2;  // C_ℓ
};
std::vector<Multipole> TaperedSpectrum(const std::vector<float>& ksz, double field_deg);

// The mean of ℓ(ℓ+1)C_ℓ/2π over the modes with low ≤ ℓ < high.
double MeanBandPower(const std::vector<Multipole>& spectrum, double low, double high);

}  // namespace ksztau
