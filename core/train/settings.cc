#include "core/train/settings.h"

#include <fmt/ranges.h>

#include <charconv>
#include <ranges>

#include "core/base/error.h"

namespace ksztau {
namespace {

constexpr size_t kMaxLayers = 6;

// Calls visit(key, field, lowest, highest) for each setting.
template <typename AnyRecipe, typename Visit>
void ForEachSetting(AnyRecipe& recipe, const Visit& visit) {
  visit("depths", recipe.depths, 1, 32);
  visit("heads", recipe.heads, 1, 64);
  visit("width", recipe.width, 1, 512);
  visit("window", recipe.window, 1, 32);
  visit("patch", recipe.patch, 0, 256);
  visit("resize", recipe.resize, 0, 4096);
  visit("input", recipe.input, 0, 0);
  visit("pretrained", recipe.pretrained, 0, 1);
  visit("unfrozen", recipe.unfrozen, 0, 192);
  visit("unfrozen_unit", recipe.unfrozen_unit, 0, 0);
  visit("unfrozen_norms", recipe.unfrozen_norms, 0, 1);
  visit("views", recipe.views, 1, 16);
  visit("averaged_views", recipe.averaged_views, 1, 16);
  visit("precision", recipe.precision, 0, 0);
  visit("min_ell", recipe.min_ell, 0, 100000);
  visit("whiten", recipe.whiten, 0, 1);
  visit("fresh_noise", recipe.fresh_noise, 0, 1);
  visit("summaries", recipe.summaries, 0, 1);
  visit("bands", recipe.bands, 1, 256);
  visit("octaves", recipe.octaves, 0, 10);
  visit("envelopes", recipe.envelopes, 0, 9);
  visit("decorrelate", recipe.decorrelate, 0, 1);
  visit("head", recipe.head, 1, 4096);
  visit("linear_path", recipe.linear_path, 0, 1);
  visit("dropout", recipe.dropout, 0, 0.9);
  visit("epochs", recipe.epochs, 1, 100000);
  visit("batch", recipe.batch, 1, 4096);
  visit("lr", recipe.lr, 1e-9, 1);
  visit("patience", recipe.patience, 0, 100000);
  visit("optimiser", recipe.optimiser, 0, 0);
  visit("schedule", recipe.schedule, 0, 0);
  visit("plateau_factor", recipe.plateau_factor, 0.01, 1);
  visit("plateau_patience", recipe.plateau_patience, 0, 100000);
  visit("clip", recipe.clip, 0, 1e6);
  visit("weight_decay", recipe.weight_decay, 0, 100);
  visit("head_decay", recipe.head_decay, 0, 1e5);
  visit("validation_fraction", recipe.validation_fraction, 0, 0.5);
  visit("test_fraction", recipe.test_fraction, 0, 0.45);
  visit("laplace", recipe.laplace, 0, 0);
  visit("laplace_layers", recipe.laplace_layers, 0, 0);
  visit("prior", recipe.prior, 0, 0);
  visit("online", recipe.online, 0, 1);
  visit("burn_in", recipe.burn_in, 0, 100000);
  visit("lr_hyp", recipe.lr_hyp, 1e-9, 1);
}

// One value of one setting, as typed.
struct Typed {
  std::string_view key;
  std::string_view text;
  double lowest;
  double highest;

  template <typename Number>
  void Into(Number& field) const {
    const char* end = text.data() + text.size();
    const std::from_chars_result parsed = std::from_chars(text.begin(), end, field);
    Require(parsed.ec == std::errc() && parsed.ptr == end && field >= lowest && field <= highest,
            "{} must be {} from {} to {}, not {:?}", key,
            std::is_integral_v<Number> ? "a whole number" : "a number", lowest, highest, text);
  }

  void Into(std::vector<int>& field) const {
    field.clear();
    for (const auto part : std::views::split(text, ',')) {
      Require(field.size() < kMaxLayers, "{} takes at most {} numbers", key, kMaxLayers);
      Typed item = *this;
      item.text = {part.begin(), part.end()};
      item.Into(field.emplace_back());
    }
  }

  void Into(std::optional<int>& field) const {
    field.reset();
    if (text != "all") Into(field.emplace());
  }

  void Into(bool& field) const {
    Require(text == "true" || text == "false", "{} must be true or false, not {:?}", key, text);
    field = text == "true";
  }

  void Into(std::string& field) const { field = text; }
};

std::string AsText(const std::vector<int>& field) { return fmt::to_string(fmt::join(field, ",")); }
std::string AsText(const std::optional<int>& field) {
  return field ? fmt::to_string(*field) : "all";
}
std::string AsText(const auto& field) { return fmt::to_string(field); }

}  // namespace

Recipe Changed(Recipe recipe, const Settings& changes) {
  const Settings known = SettingsOf(recipe);
  for (const std::string& key : std::views::keys(changes)) {
    Require(known.contains(key), "there is no setting {:?}; the settings are {}", key,
            fmt::join(std::views::keys(known), ", "));
  }
  ForEachSetting(recipe, [&](const char* key, auto& field, double lowest, double highest) {
    if (!changes.contains(key)) return;
    Typed{.key = key, .text = changes.at(key), .lowest = lowest, .highest = highest}.Into(field);
  });
  return recipe;
}

Settings SettingsOf(const Recipe& recipe) {
  Settings settings;
  ForEachSetting(recipe, [&](const char* key, const auto& field, double, double) {
    settings[key] = AsText(field);
  });
  return settings;
}

SettingForm FormOf(std::string_view key) {
  SettingForm form = SettingForm::kOther;
  const Recipe recipe;
  ForEachSetting(recipe, [&]<typename Field>(const char* name, const Field&, double, double) {
    if (name != key) return;
    if (std::is_same_v<Field, int> || std::is_same_v<Field, std::optional<int>>)
      form = SettingForm::kWhole;
    if (std::is_same_v<Field, std::vector<int>>) form = SettingForm::kList;
  });
  return form;
}

}  // namespace ksztau
