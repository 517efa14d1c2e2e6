#include "core/sky/experiment.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "core/base/error.h"

namespace ksztau {
namespace {

using std::numbers::pi;

constexpr double kArcmin = pi / 180 / 60;
constexpr double kPivotEll = 3000;
constexpr double kPastTheCmbEll = 5000;
constexpr size_t kMaxTableRows = 100'000;

double PowerOf(double d_ell, double ell) { return 2 * pi * d_ell / (ell * (ell + 1)); }

// Linear in the logarithms of both, and level beyond the ends.
double Interpolate(std::span<const NoiseSample> table, double ell) {
  const auto above = std::ranges::upper_bound(table, ell, {}, &NoiseSample::ell);
  if (above == table.begin()) return above->power;
  const NoiseSample& below = above[-1];
  if (above == table.end()) return below.power;
  return below.power * std::pow(above->power / below.power,
                                std::log(ell / below.ell) / std::log(above->ell / below.ell));
}

void RequireFactor(const char* name, Range factor) {
  Require(factor.low >= 0 && factor.low <= factor.high && factor.high <= 100,
          "the factor on {} must run from low to high, within 0 to 100, not from {} to {}", name,
          factor.low, factor.high);
}

void RequireTable(const std::vector<NoiseSample>& table) {
  Require(table.size() <= kMaxTableRows, "a noise table may have at most {} rows", kMaxTableRows);
  double last = 0;
  for (const auto& [ell, power] : table) {
    Require(ell > last && power > 0 && std::isfinite(ell * power),
            "a noise table must be positive, with rising ℓ, but has {} at ℓ = {}", power, ell);
    last = ell;
  }
  Require(table.front().ell <= kPivotEll && last >= kPastTheCmbEll,
          "a noise table must span at least ℓ = {} to {}, not {} to {}", kPivotEll, kPastTheCmbEll,
          table.front().ell, last);
  const double d_ell = Interpolate(table, kPivotEll) / PowerOf(1, kPivotEll);
  Require(d_ell >= 1e-3 && d_ell <= 1e4,
          "the noise table makes ℓ(ℓ+1)N_ℓ/2π = {:.3g} µK² at ℓ = {}; give N_ℓ in µK² sr, with no "
          "factor of ℓ",
          d_ell, kPivotEll);
}

}  // namespace

double Experiment::Beam(double ell) const {
  return std::exp(-std::pow(ell * beam_arcmin * kArcmin, 2) / (16 * std::numbers::ln2));
}

double Experiment::WhitePower() const { return std::pow(white_uk_arcmin * kArcmin, 2); }

double Experiment::ForegroundPower(double ell) const {
  // Unresolved sources, which are most of it at these scales, have the same C_ℓ at every ℓ.
  if (noise_table.empty()) return PowerOf(foreground_uk2, kPivotEll) * std::pow(Beam(ell), 2);
  // Past its end, a table goes on as white noise in the map.
  return Interpolate(noise_table, ell) * std::pow(Beam(std::min(ell, noise_table.back().ell)), 2);
}

Experiment PresetExperiment(std::string_view name) {
  // `residual` is D_3000 of the noise and the foregrounds together. Sources: docs/observing.md.
  const auto with = [](double beam, double white, double residual) {
    Experiment experiment{.beam_arcmin = beam, .white_uk_arcmin = white};
    experiment.foreground_uk2 = residual - experiment.WhitePower() /
                                               std::pow(experiment.Beam(kPivotEll), 2) /
                                               PowerOf(1, kPivotEll);
    return experiment;
  };
  if (name == "so") return with(1.4, 3.8, 25);
  if (name == "s4") return with(1.4, 2.1, 14);
  if (name == "spt3g") return with(1.2, 2.5, 14);
  Require(name == "hd", "the experiment must be so, s4, spt3g or hd, not {:?}", name);
  return with(0.25, 0.8, 1.8);
}

void Validate(const Experiment& experiment, int side, double field_deg) {
  const double nyquist = 180 * side / field_deg;
  Require(nyquist >= kPastTheCmbEll,
          "the maps' pixels reach ℓ = {:.0f}, and the primary CMB hides the kSZ up to ℓ = {}; use "
          "finer ones, such as the preset full",
          nyquist, kPastTheCmbEll);
  Require(experiment.beam_arcmin >= 0 && experiment.beam_arcmin <= 10,
          "the beam must be from 0 to 10 arcminutes, not {}", experiment.beam_arcmin);
  Require(experiment.white_uk_arcmin >= 0 && experiment.white_uk_arcmin <= 1000,
          "the white noise must be from 0 to 1000 µK arcmin, not {}", experiment.white_uk_arcmin);
  Require(experiment.foreground_uk2 >= 0 && experiment.foreground_uk2 <= 1e4,
          "the foregrounds must be from 0 to 10000 µK², not {}", experiment.foreground_uk2);
  RequireFactor("the late-time kSZ", experiment.late_ksz_factor);
  RequireFactor("the foregrounds", experiment.foreground_factor);
  if (!experiment.noise_table.empty()) RequireTable(experiment.noise_table);
}

double LensedCmbPower(double ell) {
  static const std::vector<NoiseSample> kTable = {
#include "core/cosmo/planck2018_cmb.inc"
  };
  return PowerOf(Interpolate(kTable, ell), ell);
}

double LateKszPower(double ell) { return PowerOf(1.38 * std::pow(ell / kPivotEll, 0.21), ell); }

}  // namespace ksztau
