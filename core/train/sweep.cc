#include "core/train/sweep.h"

#include <cmath>

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/train/settings.h"

namespace ksztau {
namespace {

using enum SweepAxis::Kind;

constexpr int64_t kMaxTrials = 1000;
constexpr int kMaxCount = 6;

SweepAxis Between(const char* setting, SweepAxis::Kind kind, double low, double high,
                  int count = 1) {
  return {.setting = setting, .kind = kind, .low = low, .high = high, .count = count};
}

void Validate(const SweepAxis& axis) {
  const std::string& name = axis.setting;
  Require(SettingsOf({}).contains(name), "there is no setting {:?} to sweep", name);
  for (const char* shared : {"validation_fraction", "test_fraction", "online", "pretrained"}) {
    Require(name != shared, "{} must be the same in every trial, so it cannot be swept", name);
  }
  Require(axis.count >= 1 && axis.count <= kMaxCount, "the count of {} must be from 1 to {}", name,
          kMaxCount);
  Require(axis.count == 1 || FormOf(name) == SettingForm::kList,
          "{} is one value, so it takes no count", name);
  if (axis.kind == kChoice) {
    Require(!axis.choices.empty(), "{} has no choices", name);
    for (const std::string& choice : axis.choices) Changed({}, {{name, choice}});
    return;
  }
  Require(axis.low <= axis.high && std::isfinite(axis.high - axis.low),
          "the range of {} must go from low to high, not from {} to {}", name, axis.low, axis.high);
  Require(axis.kind != kLog || axis.low > 0, "the log range of {} must start above 0", name);
  Require(axis.kind != kInteger ||
              (axis.low == std::floor(axis.low) && axis.high == std::floor(axis.high)),
          "the integer range of {} must have whole numbers at its ends", name);
  for (const double end : {axis.low, axis.high}) Changed({}, {{name, fmt::to_string(end)}});
}

// `share` is in (0, 1).
std::string ValueAt(const SweepAxis& axis, double share) {
  if (axis.kind == kChoice) {
    return axis.choices[static_cast<size_t>(share * static_cast<double>(axis.choices.size()))];
  }
  if (axis.kind == kInteger) {
    return fmt::format("{:.0f}", axis.low + std::floor(share * (axis.high - axis.low + 1)));
  }
  const double value = axis.kind == kLog ? axis.low * std::pow(axis.high / axis.low, share)
                                         : std::lerp(axis.low, axis.high, share);
  // Few digits, so that a trial's settings can be read and typed again.
  return FormOf(axis.setting) == SettingForm::kOther ? fmt::format("{:.4g}", value)
                                                     : fmt::format("{:.0f}", value);
}

}  // namespace

Space DefaultSpace(std::string_view recipe_name) {
  if (recipe_name == "paper-posthoc") {
    return {Between("lr", kLog, 1e-6, 1e-4), Between("weight_decay", kLog, 1e-5, 1e-1),
            Between("dropout", kLinear, 0.1, 0.5), Between("head", kInteger, 16, 256, 3),
            Between("unfrozen", kInteger, 1, 2)};
  }
  if (recipe_name == "paper-online") {
    return {Between("lr", kLog, 1e-5, 5e-4), Between("lr_hyp", kLog, 1e-3, 5e-2),
            Between("dropout", kLinear, 0.1, 0.5), Between("head", kInteger, 16, 64, 2)};
  }
  if (recipe_name == "ridge") {
    return {Between("bands", kInteger, 8, 48), Between("octaves", kInteger, 0, 6),
            Between("envelopes", kInteger, 0, 4)};
  }
  return {Between("lr", kLog, 1e-3, 1e-2), Between("head_decay", kLog, 1000, 20000),
          Between("dropout", kLinear, 0, 0.3), Between("head", kInteger, 16, 128, 2)};
}

std::vector<Settings> DrawTrials(const Space& space, int64_t trials, uint64_t seed) {
  Require(trials >= 1 && trials <= kMaxTrials, "a sweep has 1 to {} trials, not {}", kMaxTrials,
          trials);
  Require(!space.empty(), "every axis is fixed, so there is nothing to sweep");
  std::vector<Settings> drawn(trials);
  Random random(seed, RandomStream::kTrials);
  for (const SweepAxis& axis : space) {
    Validate(axis);
    Require(!drawn[0].contains(axis.setting), "the space has {} twice", axis.setting);
    for (int number = 0; number < axis.count; ++number) {
      const std::vector<double> shares = random.Stratified(trials);
      for (int64_t i = 0; i < trials; ++i) {
        drawn[i][axis.setting] += (number > 0 ? "," : "") + ValueAt(axis, shares[i]);
      }
    }
  }
  return drawn;
}

void RequireRankable(const Space& space, const Recipe& recipe) {
  for (const SweepAxis& axis : space) {
    const std::string& name = axis.setting;
    const bool only_online =
        name.starts_with("laplace") || name == "prior" || name == "lr_hyp" || name == "burn_in";
    Require((recipe.online || !only_online) && (name != "averaged_views" || !SwinLearns(recipe)),
            "{} does not change how these trials rank, so it cannot be swept", name);
  }
}

}  // namespace ksztau
