#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/sim/light_cone.h"
#include "core/sim/motion.h"
#include "core/sim/radial_table.h"
#include "core/sim/sightlines.h"
#include "core/sim/simulated_map.h"

namespace ksztau {

// Sums over all cells of the box.
struct CellTally {
  // Of the cells whose z_re falls in each HistoryBin: how many, and their counts of mass.
  std::vector<int64_t> cells = std::vector<int64_t>(IonizationHistory::kSamples);
  std::vector<int64_t> mass = cells;
  double density_squares = 0;   // Σ δ_m²
  double redshift_squares = 0;  // Σ δ_z²
};

// Makes kSZ maps, on one thread at a time. Subclasses hold the fields, and loop over them. On one
// machine and device a map is a function of its specs alone, to the bit.
class Simulator {
 public:
  // Beyond this, sharing a pass saves little more time.
  static constexpr int kMaxMapsPerPass = 8;

  Simulator(const Simulator&) = delete;
  Simulator& operator=(const Simulator&) = delete;
  virtual ~Simulator() = default;

  SimulatedMap Simulate(const MapSpec& spec);

  // Hands each map to `use`, in order. Up to `maps_per_pass` neighbours with one seed share the
  // work on their box, which costs memory for each and does not change them.
  void Simulate(std::span<const MapSpec> specs, int maps_per_pass,
                const std::function<void(SimulatedMap)>& use);

 protected:
  // `box` must have passed Validate.
  explicit Simulator(const BoxSpec& box);

  const Grid& grid() const { return box_.grid; }
  const LightCone& cone() const { return cone_; }
  const std::vector<ConeMotion>& cone_motions() const { return cone_motions_; }
  const Sightlines& sightlines() const { return sightlines_; }
  const RadialTable& amplitude() const { return amplitude_; }

 private:
  void SimulatePass(std::span<const MapSpec> specs, const std::function<void(SimulatedMap)>& use);

  // Deposits the density at each snapshot, and the momentum on the light cone.
  virtual void MoveMatter(uint64_t seed, std::span<const Motion> snapshots) = 0;
  // Finds z_re in every cell from a snapshot's density, and replaces that density with the momentum
  // of the cells that are ionized when the light cone passes them.
  virtual CellTally Reionize(int snapshot, float zbar, const RadialTable& bias) = 0;
  // Σ weights[plane] · that momentum along each sightline, as n_side × n_side pixels. It is the
  // snapshot's last use.
  virtual std::vector<float> Project(int snapshot, std::span<const float> weights) = 0;

  BoxSpec box_;
  LightCone cone_;
  std::vector<ConeMotion> cone_motions_;
  Sightlines sightlines_;
  RadialTable amplitude_;
};

// The most maps of one box, up to `maps_per_box`, for which `fits` holds. At least 1.
int MapsPerPass(int64_t maps_per_box, const std::function<bool(int maps)>& fits);

}  // namespace ksztau
