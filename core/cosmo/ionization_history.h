#pragma once

#include <string_view>
#include <vector>

#include "core/cosmo/cosmology.h"

namespace ksztau {

// How τ follows from the ionized fraction. Other conventions differ from this one by as much as
// the error bar, so every dataset and model records it.
inline constexpr std::string_view kTauConvention = "mass-weighted, He III below z = 3";

// The ionized fraction of hydrogen, sampled at z = 0, kStep, 2 kStep, … and zero beyond.
struct IonizationHistory {
  static constexpr double kStep = 0.01;
  static constexpr int kSamples = 8000;

  std::vector<double> by_volume;
  std::vector<double> by_mass;
};

// The Thomson optical depth from the observer, in the convention kTauConvention.
class OpticalDepth {
 public:
  OpticalDepth(const Cosmology& cosmology, const IonizationHistory& history);

  double UpTo(double z) const;
  double Total() const { return cumulative_.back(); }

 private:
  std::vector<double> cumulative_;
};

}  // namespace ksztau
