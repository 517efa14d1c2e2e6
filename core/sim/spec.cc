#include "core/sim/spec.h"

#include <algorithm>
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
constexpr size_t kMaxTableRows = 10000;
constexpr Range kSigma8{.low = 0.3, .high = 1.5};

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

void RequireWithin(std::string_view name, double value, Range allowed) {
  RequireWithin(name, {.low = value, .high = value}, allowed);
}

void ValidateParameters(const Prior& prior, double z_near) {
  // Any later, and the light cone would end before it met an electron.
  RequireWithin("zbar", prior.zbar, {.low = z_near, .high = 20});
  RequireWithin("alpha", prior.alpha, {.low = 0, .high = 5});
  RequireWithin("k0", prior.k0_h_mpc, {.low = 0.001, .high = 1000});
  RequireWithin("b0", prior.b0, {.low = 0.01, .high = 2});
}

void ValidateCosmology(const BoxSpec& box) {
  const Cosmology& cosmology = box.cosmology;
  RequireWithin("omega_m", cosmology.omega_m, {.low = 0.1, .high = 1});
  RequireWithin("omega_b", cosmology.omega_b, {.low = 0.01, .high = 0.1});
  RequireWithin("h", cosmology.h, {.low = 0.4, .high = 1});
  RequireWithin("helium_fraction", cosmology.helium_fraction, {.low = 0, .high = 0.5});
  if (box.power_table.empty()) {
    const Cosmology planck;
    Require(cosmology.omega_m == planck.omega_m && cosmology.omega_b == planck.omega_b &&
                cosmology.h == planck.h,
            "the built-in power spectrum is for the default omega_m, omega_b and h; for others, "
            "give a table with --power");
    RequireWithin("sigma8", cosmology.sigma8, kSigma8);
    return;
  }
  Require(box.power_table.size() <= kMaxTableRows, "a power spectrum may have at most {} rows",
          kMaxTableRows);
  box.Power();  // Throws on a malformed table.
  // σ8 needs wavenumbers up to about 1, whatever the grid.
  const double lowest = 2 * std::numbers::pi / box.grid.box_mpc_h;
  const double highest =
      std::max(1.0, std::numbers::sqrt3 * std::numbers::pi / box.grid.CellMpcH());
  Require(
      box.power_table.front().k_h_mpc <= lowest && box.power_table.back().k_h_mpc >= highest,
      "the power spectrum covers k = {:.3g} to {:.3g} h/Mpc, but this grid needs {:.3g} to {:.3g}",
      box.power_table.front().k_h_mpc, box.power_table.back().k_h_mpc, lowest, highest);
  Require(cosmology.sigma8 >= kSigma8.low && cosmology.sigma8 <= kSigma8.high,
          "sigma8 must be from {} to {}, not {:.3g}; the table must be P(k) at z = 0 in (Mpc/h)³",
          kSigma8.low, kSigma8.high, cosmology.sigma8);
}

}  // namespace

LinearPower BoxSpec::Power() const {
  return power_table.empty() ? LinearPower::Planck2018(cosmology.sigma8)
                             : LinearPower(power_table).ScaledTo(cosmology.sigma8);
}

void DatasetSpec::UseList(std::vector<Reionization> list) {
  Require(!list.empty() && list.size() <= kMaxTableRows,
          "a list of parameters must have 1 to {} rows", kMaxTableRows);
  listed = std::move(list);
  count = std::ssize(listed);
  const auto span = [&](double Reionization::* field) {
    const auto [lowest, highest] = std::ranges::minmax(listed, {}, field);
    return Range{.low = lowest.*field, .high = highest.*field};
  };
  prior.zbar = span(&Reionization::zbar);
  prior.alpha = span(&Reionization::alpha);
  prior.k0_h_mpc = span(&Reionization::k0_h_mpc);
}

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
  ValidateCosmology(spec.box);
  RequireWithin("the light cone's redshift", {.low = spec.box.z_near, .high = spec.box.z_far},
                {.low = 4, .high = 30});
  MakeLightCone(spec.box);  // Throws if it does not fit.
  for (size_t row = 0; row < spec.listed.size(); ++row) {
    const auto [zbar, alpha, k0, b0] = spec.listed[row];
    try {
      ValidateParameters(
          {.zbar = {zbar, zbar}, .alpha = {alpha, alpha}, .k0_h_mpc = {k0, k0}, .b0 = b0},
          spec.box.z_near);
    } catch (const InvalidInput& error) {
      throw InvalidInput(fmt::format("in row {} of the parameters, {}", row + 1, error.what()));
    }
  }
  ValidateParameters(spec.prior, spec.box.z_near);
  Require(spec.count >= 1 && spec.count <= DatasetSpec::kMaxCount,
          "the count must be from 1 to {}, not {}", DatasetSpec::kMaxCount, spec.count);
  Require(spec.maps_per_box >= 1 && spec.maps_per_box <= spec.count,
          "the maps per box must be from 1 to the count, {}, not {}", spec.count,
          spec.maps_per_box);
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
    const uint64_t box = i / spec.maps_per_box;
    maps[i] = {.seed = (spec.seed + box * kSeedStep) & kMaxSeed,
               .reionization = {
                   .zbar = zbar[i], .alpha = alpha[i], .k0_h_mpc = k0[i], .b0 = spec.prior.b0}};
    if (!spec.listed.empty()) maps[i].reionization = spec.listed[i];
  }
  return maps;
}

}  // namespace ksztau
