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
  visit("bands", recipe.bands, 1, 256);
  visit("octaves", recipe.octaves, 0, 10);
  visit("head", recipe.head, 1, 4096);
  visit("linear_path", recipe.linear_path, 0, 1);
  visit("dropout", recipe.dropout, 0, 0.9);
  visit("epochs", recipe.epochs, 1, 100000);
  visit("batch", recipe.batch, 1, 4096);
  visit("lr", recipe.lr, 1e-9, 1);
  visit("weight_decay", recipe.weight_decay, 0, 100);
  visit("head_decay", recipe.head_decay, 0, 1e5);
  visit("validation_fraction", recipe.validation_fraction, 0.01, 0.5);
  visit("test_fraction", recipe.test_fraction, 0, 0.45);
  visit("laplace", recipe.laplace, 0, 0);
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

  void Into(bool& field) const {
    Require(text == "true" || text == "false", "{} must be true or false, not {:?}", key, text);
    field = text == "true";
  }

  void Into(std::string& field) const { field = text; }
};

std::string AsText(const std::vector<int>& field) { return fmt::to_string(fmt::join(field, ",")); }
std::string AsText(const auto& field) { return fmt::to_string(field); }

Recipe NamedRecipe(std::string_view name) {
  Recipe recipe;
  if (name == "hybrid") return recipe;
  Require(name == "spectrum", "the recipe must be hybrid or spectrum, not {:?}", name);
  recipe.depths = {};
  recipe.octaves = 0;
  recipe.epochs = 100;
  return recipe;
}

void RequireConsistent(const Recipe& recipe) {
  Require(recipe.depths.empty() || recipe.depths.size() == recipe.heads.size(),
          "depths ({}) and heads ({}) must each have one number for every stage",
          AsText(recipe.depths), AsText(recipe.heads));
  for (size_t stage = 0; stage < recipe.depths.size(); ++stage) {
    const int width = recipe.width << stage;
    Require(width % recipe.heads[stage] == 0, "stage {} has width {}, which {} heads do not divide",
            stage + 1, width, recipe.heads[stage]);
  }
  Require(recipe.laplace == "auto" || recipe.laplace == "full" || recipe.laplace == "kron",
          "laplace must be auto, full or kron, not {:?}", recipe.laplace);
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
  recipe.patch = PatchPixels(recipe, side);
  return recipe;
}

Settings SettingsOf(const Recipe& recipe) {
  Settings settings;
  ForEachSetting(recipe, [&](const char* key, const auto& field, double, double) {
    settings[key] = AsText(field);
  });
  return settings;
}

int PatchPixels(const Recipe& recipe, int side) {
  return recipe.patch > 0 ? recipe.patch
                          : std::max(kMinPatchPixels, CeilDiv(side, kMaxTokensAcross));
}

bool UsesFullPosterior(const Recipe& recipe, int64_t training_maps) {
  return recipe.laplace == "auto" ? training_maps <= kMaxMapsForFullPosterior
                                  : recipe.laplace == "full";
}

}  // namespace ksztau
