#include "proto/conventions.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <array>
#include <cmath>

namespace ksztau {

bool IsFinal(v1::JobState state) {
  return state == v1::JOB_STATE_SUCCEEDED || state == v1::JOB_STATE_FAILED ||
         state == v1::JOB_STATE_CANCELLED;
}

std::string ShortName(const google::protobuf::EnumValueDescriptor& value) {
  // Each enum starts with PREFIX_UNSPECIFIED.
  const size_t prefix = value.type()->value(0)->name().rfind('_') + 1;
  return absl::AsciiStrToLower(value.name().substr(prefix));
}

std::string ShortName(v1::JobState state) {
  const auto* value = v1::JobState_descriptor()->FindValueByNumber(state);
  return value != nullptr ? ShortName(*value) : "unknown";
}

std::string PinnedName(const v1::Model& model) {
  return fmt::format("{}:{}", model.name(), model.version());
}

std::string Title(const v1::JobSpec& spec) {
  switch (spec.kind_case()) {
    case v1::JobSpec::kSimulate:
      return "simulate " + spec.simulate().name();
    case v1::JobSpec::kObserve:
      return "observe " + spec.observe().name();
    case v1::JobSpec::kTrain:
      return "train " + spec.train().name();
    case v1::JobSpec::kSweep:
      return "sweep " + spec.sweep().training().name();
    case v1::JobSpec::kEvaluate:
      return "evaluate " + spec.evaluate().model();
    case v1::JobSpec::kImportDataset:
      return "import " + spec.import_dataset().name();
    case v1::JobSpec::kImportModel:
      return "import " + spec.import_model().name();
    case v1::JobSpec::KIND_NOT_SET:
      break;
  }
  return "unknown";
}

v1::Geometry GeometryOf(const v1::Dataset& dataset) {
  return dataset.has_imported() ? dataset.imported().geometry() : dataset.simulation().geometry();
}

const v1::SimulateSpec* SimulationBehind(const v1::Dataset& dataset) {
  if (dataset.has_simulation()) return &dataset.simulation();
  return dataset.has_imported_like() ? &dataset.imported_like() : nullptr;
}

bool Leaks(const v1::Model& model) {
  return model.geometry() == v1::GEOMETRY_PAPER || model.leak_tests().leaks();
}

std::string Assumptions(const v1::Model& model) {
  const v1::Prior& prior = model.prior();
  const auto span = [](const v1::Range& range) {
    return fmt::format("{:g} to {:g}", range.low(), range.high());
  };
  std::string text = "σ assumes maps like its imported ones";
  if (prior.has_b0()) {
    text = fmt::format("σ assumes zreion with b₀ = {:.3f}, z̄ {}, α {} and k₀ {}", prior.b0(),
                       span(prior.zbar()), span(prior.alpha()), span(prior.k0()));
    const v1::Cosmology& cosmology = prior.cosmology();
    text += prior.has_cosmology()
                ? fmt::format("; Ωm = {:.3f}, Ωb = {:.4f}, h = {:.3f} and σ8 = {:.3f}",
                              cosmology.omega_m(), cosmology.omega_b(), cosmology.h(),
                              cosmology.sigma8())
                : "; its dataset's cosmology";
    if (prior.has_redshift()) text += "; a light cone from z = " + span(prior.redshift());
  }
  if (prior.has_experiment()) {
    text += fmt::format("; the Gaussian sky and noise of the experiment {}", prior.experiment());
  } else if (prior.has_b0()) {
    text += "; no primary CMB, beam, noise or foregrounds";
  }
  return text + fmt::format("; and τ from {:.4f} to {:.4f} ({}).", prior.tau().low(),
                            prior.tau().high(), model.tau_convention());
}

v1::Range MakeRange(double low, double high) {
  v1::Range range;
  range.set_low(low);
  range.set_high(high);
  return range;
}

bool SameField(double a_deg, double b_deg) { return std::abs(a_deg / b_deg - 1) <= 0.003; }

bool IsHex(std::string_view text, size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

std::string FormatBytes(int64_t bytes) {
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB"};
  double value = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; value >= 1024 && unit + 1 < kUnits.size(); ++unit) value /= 1024;
  return fmt::format("{:.1f} {}", value, kUnits.at(unit));
}

}  // namespace ksztau
