#include "core/sim/simulator.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/batches.h"
#include "core/sim/filters.h"

namespace ksztau {
namespace {

// For each bin, the share of the total that is in it or above.
std::vector<double> ShareFromEachBinUp(std::vector<int64_t> bins) {
  std::inclusive_scan(bins.rbegin(), bins.rend(), bins.rbegin());
  std::vector<double> shares;
  shares.reserve(bins.size());
  for (const int64_t sum : bins) {
    shares.push_back(static_cast<double>(sum) / static_cast<double>(bins.front()));
  }
  return shares;
}

}  // namespace

Simulator::Simulator(const BoxSpec& box)
    : box_(box),
      cone_(MakeLightCone(box)),
      cone_motions_(ConeMotions(box, cone_)),
      sightlines_(MakeSightlines(box, cone_)),
      amplitude_(DensityAmplitude(box.grid, box.Power())) {}

// Section 2 of the paper, for maps of one box.
void Simulator::SimulatePass(std::span<const MapSpec> specs,
                             const std::function<void(SimulatedMap)>& use) {
  // Eq. 1: the matter at each z̄, and its momentum on the light cone.
  std::vector<Motion> snapshots;
  for (const MapSpec& spec : specs) {
    snapshots.push_back(DisplacementCells(box_, spec.reionization.zbar));
  }
  MoveMatter(specs.front().seed, snapshots);

  for (int i = 0; i < std::ssize(specs); ++i) {
    // Eqs. 2 to 4: when each cell is ionized. Only the electrons' momentum remains.
    const Reionization& reionization = specs[i].reionization;
    const CellTally tally =
        Reionize(i, static_cast<float>(reionization.zbar), ReionizationBias(grid(), reionization));
    const IonizationHistory history{.by_volume = ShareFromEachBinUp(tally.cells),
                                    .by_mass = ShareFromEachBinUp(tally.mass)};

    // Eqs. 5 and 6: the sum along each sightline.
    const OpticalDepth depth(box_.cosmology, history);
    std::vector<float> weights;
    weights.reserve(cone_.Size());
    for (const ConePlane& plane : cone_.planes) {
      weights.push_back(static_cast<float>(KszWeight(box_, plane, depth) / kCountsPerKmS));
    }
    const auto cells = static_cast<double>(grid().Cells());
    use({.spec = specs[i],
         .ksz = Project(i, weights),
         .tau = OpticalDepth(box_.cosmology, history, box_.tau_convention).Total(),
         .density_std = std::sqrt(tally.density_squares / cells),
         .zre_std = (1 + reionization.zbar) * std::sqrt(tally.redshift_squares / cells),
         .history = history});
  }
}

SimulatedMap Simulator::Simulate(const MapSpec& spec) {
  SimulatedMap result;
  SimulatePass({&spec, 1}, [&](SimulatedMap map) { result = std::move(map); });
  return result;
}

void Simulator::Simulate(std::span<const MapSpec> specs, int maps_per_pass,
                         const std::function<void(SimulatedMap)>& use) {
  for (auto first = specs.begin(); first != specs.end();) {
    const auto end = std::find_if(first, specs.end(),
                                  [&](const MapSpec& spec) { return spec.seed != first->seed; });
    ForEachBatch<MapSpec>({first, end}, maps_per_pass,
                          [&](std::span<const MapSpec> pass) { SimulatePass(pass, use); });
    first = end;
  }
}

int MapsPerPass(int64_t maps_per_box, const std::function<bool(int)>& fits) {
  auto maps = static_cast<int>(std::min<int64_t>(maps_per_box, Simulator::kMaxMapsPerPass));
  while (maps > 1 && !fits(maps)) --maps;
  return maps;
}

}  // namespace ksztau
