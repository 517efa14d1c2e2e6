#include "core/train/recipe.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <ranges>

#include "core/base/error.h"
#include "core/base/numeric.h"

namespace ksztau {
namespace {

constexpr size_t kMaxLayers = 6;
constexpr int kMinPatchPixels = 8;
constexpr int kMaxTokensAcross = 32;
constexpr int64_t kMaxMapsForFullPosterior = 2000;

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

void RequireOneOf(std::string_view key, std::string_view value,
                  const std::vector<std::string_view>& choices) {
  Require(std::ranges::count(choices, value) > 0, "{} must be {} or {}, not {:?}", key,
          fmt::join(choices.begin(), choices.end() - 1, ", "), choices.back(), value);
}

// What the paper's two share: ImageNet's Swin-T on the resized map, and plain Adam.
Recipe PaperRecipe() {
  Recipe recipe;
  recipe.depths = {2, 2, 6, 2};
  recipe.heads = {3, 6, 12, 24};
  recipe.width = 96;
  recipe.window = 7;
  recipe.patch = 4;
  recipe.resize = 224;
  recipe.input = "uK";
  recipe.pretrained = true;
  recipe.views = 8;
  recipe.averaged_views = 1;
  recipe.precision = "auto";
  recipe.summaries = false;
  recipe.linear_path = false;
  recipe.epochs = 500;
  recipe.optimiser = "adam";
  recipe.clip = 0;
  recipe.head_decay = 0;
  return recipe;
}

Recipe NamedRecipe(std::string_view name) {
  RequireOneOf("the recipe", name,
               {"hybrid", "spectrum", "ridge", "paper-posthoc", "paper-online"});
  Recipe recipe = name.starts_with("paper") ? PaperRecipe() : Recipe();
  if (name == "spectrum") {
    recipe.depths = {};
    recipe.octaves = 0;
    recipe.head = {64};
    recipe.dropout = 0.2;
    recipe.head_decay = 2000;
    recipe.epochs = 100;
  } else if (name == "ridge") {
    recipe.depths = {};
    recipe.octaves = 0;
    recipe.bands = 16;
    recipe.head = {256};
    recipe.epochs = 1;
    recipe.optimiser = "exact";
    recipe.validation_fraction = 0;
    recipe.laplace = "full";
    recipe.laplace_layers = "last";
  } else if (name == "paper-posthoc") {
    recipe.unfrozen = 2;
    recipe.head = {95, 210, 202};
    recipe.dropout = 0.11;
    recipe.patience = 15;
    recipe.lr = 9.79e-5;
    recipe.schedule = "plateau";
    recipe.weight_decay = 6.56e-3;
  } else if (name == "paper-online") {
    recipe.unfrozen = 0;
    recipe.head = {32, 64};
    recipe.dropout = 0.2;
    recipe.batch = 16;
    recipe.lr = 1e-4;
    recipe.schedule = "constant";
    recipe.weight_decay = 0;
    recipe.online = true;
  }
  return recipe;
}

int Blocks(const Recipe& recipe) { return std::reduce(recipe.depths.begin(), recipe.depths.end()); }

void RequireConsistent(const Recipe& recipe) {
  Require(recipe.depths.empty() || recipe.depths.size() == recipe.heads.size(),
          "depths ({}) and heads ({}) must each have one number for every stage",
          AsText(recipe.depths), AsText(recipe.heads));
  for (size_t stage = 0; stage < recipe.depths.size(); ++stage) {
    const int width = recipe.width << stage;
    Require(width % recipe.heads[stage] == 0, "stage {} has width {}, which {} heads do not divide",
            stage + 1, width, recipe.heads[stage]);
  }
  RequireOneOf("input", recipe.input, {"standardised", "uK"});
  RequireOneOf("unfrozen_unit", recipe.unfrozen_unit, {"blocks", "stages"});
  RequireOneOf("precision", recipe.precision, {"auto", "fp32"});
  RequireOneOf("optimiser", recipe.optimiser, {"adamw", "adam", "exact"});
  RequireOneOf("schedule", recipe.schedule, {"one_cycle", "plateau", "constant"});
  RequireOneOf("laplace", recipe.laplace, {"auto", "full", "kron", "diag"});
  RequireOneOf("laplace_layers", recipe.laplace_layers, {"all", "last"});
  RequireOneOf("prior", recipe.prior, {"tensor", "scalar"});
  Require(recipe.HasSwin() || recipe.summaries,
          "without a transformer (depths), the head needs the summaries");
  Require(recipe.HasSwin() || !recipe.pretrained,
          "pretrained weights need a transformer, and the recipe has no depths");
  const int64_t units =
      recipe.unfrozen_unit == "blocks" ? Blocks(recipe) : std::ssize(recipe.depths);
  Require(recipe.unfrozen.value_or(0) <= units, "unfrozen is {}, but the transformer has {} {}",
          AsText(recipe.unfrozen), units, recipe.unfrozen_unit);
  Require(recipe.averaged_views <= recipe.views, "averaged_views ({}) cannot exceed views ({})",
          recipe.averaged_views, recipe.views);
  Require(!recipe.IsExact() ||
              (!recipe.HasSwin() && !recipe.fresh_noise && !recipe.online && recipe.epochs == 1 &&
               recipe.validation_fraction == 0 && recipe.laplace_layers == "last"),
          "the exact optimiser needs the ridge recipe's depths, fresh_noise, online, epochs, "
          "validation_fraction and laplace_layers");
  Require(!recipe.online || recipe.burn_in <= recipe.epochs,
          "burn_in ({}) cannot exceed epochs ({})", recipe.burn_in, recipe.epochs);
}

}  // namespace

Recipe MakeRecipe(std::string_view name, const Settings& changes) {
  Recipe recipe = NamedRecipe(name);
  const Settings known = SettingsOf(recipe);
  for (const std::string& key : std::views::keys(changes)) {
    Require(known.contains(key), "there is no setting {:?}; the settings are {}", key,
            fmt::join(std::views::keys(known), ", "));
  }
  ForEachSetting(recipe, [&](const char* key, auto& field, double lowest, double highest) {
    if (!changes.contains(key)) return;
    Typed{.key = key, .text = changes.at(key), .lowest = lowest, .highest = highest}.Into(field);
  });
  RequireConsistent(recipe);
  return recipe;
}

Recipe RecipeForMaps(std::string_view name, const Settings& changes, int side) {
  Recipe recipe = MakeRecipe(name, changes);
  recipe.patch = static_cast<int>(SwinShapeOf(recipe, side).patch);
  return recipe;
}

void SuitToObserving(std::string_view name, Settings& settings) {
  settings.insert({{"min_ell", "2000"}, {"whiten", "true"}});
  if (!MakeRecipe(name, settings).IsExact()) settings.try_emplace("fresh_noise", "true");
  // Its epochs are cheap only while the summaries stay the same.
  if (name == "spectrum") settings.try_emplace("epochs", "20");
}

void RequireModesLeft(const Recipe& recipe, int side, double field_deg) {
  const double nyquist = 180 * side / field_deg;
  Require(recipe.min_ell <= 0.75 * nyquist,
          "min_ell is {}, which leaves too little of maps whose pixels reach ℓ = {:.0f}",
          recipe.min_ell, nyquist);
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

void RequireValue(std::string_view key, std::string_view text) {
  Recipe recipe;
  ForEachSetting(recipe, [&](const char* name, auto& field, double lowest, double highest) {
    if (name == key)
      Typed{.key = key, .text = text, .lowest = lowest, .highest = highest}.Into(field);
  });
}

SwinShape SwinShapeOf(const Recipe& recipe, int side) {
  if (recipe.resize > 0) side = recipe.resize;
  return {.side = side,
          .patch = recipe.patch > 0 ? recipe.patch
                                    : std::max(kMinPatchPixels, CeilDiv(side, kMaxTokensAcross)),
          .width = recipe.width,
          .window = recipe.window,
          .depths = recipe.depths,
          .heads = recipe.heads};
}

int FrozenSteps(const Recipe& recipe) {
  if (!recipe.HasSwin() || !recipe.unfrozen) return 0;
  const int unfrozen = *recipe.unfrozen;
  if (unfrozen == 0) return Blocks(recipe) + 2;
  return 1 + (recipe.unfrozen_unit == "blocks"
                  ? Blocks(recipe) - unfrozen
                  : std::reduce(recipe.depths.begin(), recipe.depths.end() - unfrozen));
}

int FixedSteps(const Recipe& recipe) {
  return recipe.unfrozen_norms || recipe.fresh_noise ? 0 : FrozenSteps(recipe);
}

bool SwinLearns(const Recipe& recipe) {
  return recipe.HasSwin() && (recipe.unfrozen != 0 || recipe.unfrozen_norms);
}

bool UsesFullPosterior(const Recipe& recipe, int64_t training_maps) {
  return recipe.laplace == "auto" ? training_maps <= kMaxMapsForFullPosterior
                                  : recipe.laplace == "full";
}

}  // namespace ksztau
