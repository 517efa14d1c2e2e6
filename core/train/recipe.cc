#include "core/train/recipe.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "core/base/error.h"
#include "core/base/numeric.h"
#include "core/train/settings.h"

namespace ksztau {
namespace {

constexpr int kMinPatchPixels = 8;
constexpr int kMaxTokensAcross = 32;
constexpr int64_t kMaxMapsForFullPosterior = 2000;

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
          fmt::join(recipe.depths, ","), fmt::join(recipe.heads, ","));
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
          recipe.unfrozen.value_or(0), units, recipe.unfrozen_unit);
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
  Recipe recipe = Changed(NamedRecipe(name), changes);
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
