#include "core/sim/spec.h"

#include <cmath>
#include <numbers>

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/sim/light_cone.h"

namespace ksztau {
namespace {

constexpr int kMinCells = 16;
constexpr int kMaxSideCells = 4096;
constexpr int kMaxLosCells = 16384;
constexpr double kMaxBoxMpcH = 10000;

// An odd step near 2⁶³/φ: datasets whose seeds are neighbours then share no box.
constexpr uint64_t kSeedStep = 0x4F1BBCDCBFA53E0B;
constexpr uint64_t kMaxSeed = INT64_MAX;

void RequireWithin(std::string_view name, Range range, Range allowed) {
  for (const double value : {range.low, range.high}) {
    Require(value >= allowed.low && value <= allowed.high, "{} must be from {} to {}, not {}", name,
            allowed.low, allowed.high, value);
  }
  Require(range.low <= range.high, "the range of {} is reversed: write {}:{}", name, range.high,
          range.low);
}

}  // namespace

double BoxSpec::FieldDeg() const {
  return grid.SideMpcH() / cosmology.DistanceMpcH(z_far) * 180 / std::numbers::pi;
}

Grid PresetGrid(std::string_view name) {
  const auto cube = [](int n) { return Grid{.n_los = n, .n_side = n, .box_mpc_h = 2000}; };
  if (name == "quick") return cube(128);
  if (name == "standard") return cube(256);
  Require(name == "full", "the preset must be quick, standard or full, not {:?}", name);
  return cube(1024);
}

void Validate(const DatasetSpec& spec) {
  const Grid& grid = spec.box.grid;
  Require(grid.n_side >= kMinCells && grid.n_side <= kMaxSideCells,
          "the grid must be {} to {} cells across, not {}", kMinCells, kMaxSideCells, grid.n_side);
  Require(grid.n_los >= grid.n_side && grid.n_los <= kMaxLosCells,
          "the grid's line of sight must have from {} cells (its width) to {}, not {}", grid.n_side,
          kMaxLosCells, grid.n_los);
  Require(grid.box_mpc_h > 0 && grid.box_mpc_h <= kMaxBoxMpcH,
          "the box must be longer than 0 and at most {} Mpc/h, not {}", kMaxBoxMpcH,
          grid.box_mpc_h);
  RequireLightConeFits(spec.box);
  // Any later, and the light cone would end before it met an electron.
  RequireWithin("zbar", spec.prior.zbar, {.low = spec.box.z_near, .high = 20});
  RequireWithin("alpha", spec.prior.alpha, {.low = 0, .high = 5});
  RequireWithin("k0", spec.prior.k0_h_mpc, {.low = 0.001, .high = 1000});
  RequireWithin("b0", {.low = spec.prior.b0, .high = spec.prior.b0}, {.low = 0.01, .high = 2});
  Require(spec.count >= 1 && spec.count <= DatasetSpec::kMaxCount,
          "the count must be from 1 to {}, not {}", DatasetSpec::kMaxCount, spec.count);
  Require(spec.seed <= kMaxSeed, "the seed must be at most {}, not {}", kMaxSeed, spec.seed);
}

std::vector<MapSpec> DrawMaps(const DatasetSpec& spec) {
  Random random(spec.seed, RandomStream::kHypercube);
  const auto axis = [&](Range range) {
    std::vector<double> values = random.Stratified(spec.count);
    for (double& value : values) value = range.low + value * (range.high - range.low);
    return values;
  };
  const std::vector<double> zbar = axis(spec.prior.zbar);
  const std::vector<double> alpha = axis(spec.prior.alpha);
  const std::vector<double> k0 = axis(spec.prior.k0_h_mpc);
  std::vector<MapSpec> maps(spec.count);
  for (size_t i = 0; i < maps.size(); ++i) {
    maps[i] = {.seed = (spec.seed + i * kSeedStep) & kMaxSeed,
               .reionization = {
                   .zbar = zbar[i], .alpha = alpha[i], .k0_h_mpc = k0[i], .b0 = spec.prior.b0}};
  }
  return maps;
}

}  // namespace ksztau
