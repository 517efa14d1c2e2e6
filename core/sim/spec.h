#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/base/numeric.h"
#include "core/cosmo/cosmology.h"
#include "core/cosmo/ionization_history.h"
#include "core/cosmo/linear_power.h"
#include "core/sim/grid.h"

namespace ksztau {

// How sightlines cross the box. docs/physics.md says why kPaper leaks τ.
enum class Geometry : uint8_t {
  kSky,    // The velocity along each sightline; planes sampled through one band limit in angle.
  kPaper,  // The velocity along the box's axis; the nearest cell.
};

// What all maps of a dataset share.
struct BoxSpec {
  Grid grid;
  Geometry geometry = Geometry::kSky;
  Cosmology cosmology{};
  std::vector<PowerSample> power_table{};  // Empty for the built-in one.
  double z_near = 6;
  double z_far = 15;
  TauConvention tau_convention{};  // Of the label alone: the maps do not depend on it.

  // Scaled to the cosmology's σ8.
  LinearPower Power() const;
  // The angle that the box's face subtends at the far end of the light cone.
  double FieldDeg() const;
};

// The parameters of zreion (Eqs. 2 and 4 of the paper).
struct Reionization {
  double zbar = 0;
  double alpha = 0;
  double k0_h_mpc = 0;
  double b0 = 0;
};

struct Range {
  double low = 0;
  double high = 0;
};

struct Prior {
  Range zbar{.low = 7, .high = 9};
  Range alpha{.low = 0.1, .high = 0.9};
  Range k0_h_mpc{.low = 0.1, .high = 2};
  double b0 = 1 / 1.686;
};

// The middle of the default prior.
inline constexpr Reionization kTypicalReionization{
    .zbar = 8, .alpha = 0.5, .k0_h_mpc = 1.05, .b0 = Prior{}.b0};

// What tells one map of a dataset from the others.
struct MapSpec {
  uint64_t seed = 0;  // Of the initial conditions: maps with the same seed show the same box.
  Reionization reionization;
};

struct DatasetSpec {
  static constexpr int64_t kMaxCount = 1'000'000;

  BoxSpec box;
  Prior prior;
  int64_t count = 1000;
  // Runs of this many maps share their initial conditions. The last run may be shorter.
  int64_t maps_per_box = 1;
  // If not empty, one for each map, in place of draws from the prior. Set it with UseList.
  std::vector<Reionization> listed;
  uint64_t seed = 0;

  int64_t Boxes() const { return CeilDiv(count, maps_per_box); }
  // Also sets the count, and the prior to the ranges that the list spans.
  void UseList(std::vector<Reionization> list);
};

inline constexpr std::string_view kDefaultPreset = "standard";

// Throws InvalidInput for a name other than quick, standard or full.
Grid PresetGrid(std::string_view name);

// Throws InvalidInput, naming the first value that cannot be simulated.
void Validate(const DatasetSpec& spec);

// The listed parameters, or a Latin hypercube over the prior. The first map's seed is the dataset's
// own, so any map can be made again alone from its recorded seed and parameters.
std::vector<MapSpec> DrawMaps(const DatasetSpec& spec);

}  // namespace ksztau
