#pragma once

#include <string>
#include <vector>

#include "core/cosmo/cosmology.h"

namespace ksztau {

// How τ follows from the ionized fraction. The default is the physical one. The others differ from
// it by as much as the error bar, so every dataset and model records its own.
struct TauConvention {
  bool mass_weighted = true;
  bool helium_iii = true;

  std::string Description() const;
};

// The ionized fraction of hydrogen, sampled at z = 0, kStep, 2 kStep, … and zero beyond.
struct IonizationHistory {
  static constexpr double kStep = 0.01;
  static constexpr int kSamples = 8000;

  std::vector<double> by_volume;
  std::vector<double> by_mass;
};

// The Thomson optical depth from the observer.
class OpticalDepth {
 public:
  OpticalDepth(const Cosmology& cosmology, const IonizationHistory& history,
               TauConvention convention = {});

  double UpTo(double z) const;
  double Total() const { return cumulative_.back(); }

 private:
  std::vector<double> cumulative_;
};

}  // namespace ksztau
