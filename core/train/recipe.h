#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ksztau {

// All that decides a model, besides its dataset and seed. The defaults are those of `hybrid`, and
// docs/models.md explains each.
struct Recipe {
  // The Swin transformer. No depths, no transformer.
  std::vector<int> depths = {2, 2};
  std::vector<int> heads = {2, 4};
  int width = 32;
  int window = 8;
  int patch = 0;  // In pixels; 0 lets the map's size decide.

  int bands = 24;
  int octaves = 6;

  std::vector<int> head = {64};
  bool linear_path = true;
  double dropout = 0.2;

  int epochs = 20;
  int batch = 32;
  double lr = 4e-3;
  double weight_decay = 0.05;  // Of the transformer.
  double head_decay = 2000;    // Divided by the number of training maps, as a prior would be.
  double validation_fraction = 0.15;
  double test_fraction = 0.15;

  std::string laplace = "auto";
};

// Each field of a Recipe as a user types it, such as {"depths", "2,2"}.
using Settings = std::map<std::string, std::string>;

inline constexpr std::string_view kDefaultRecipe = "hybrid";

// The named recipe with `changes` made. Throws InvalidInput, naming what is wrong.
Recipe MakeRecipe(std::string_view name, const Settings& changes);

// The same, with what depends on the maps' size filled in. A model's file must give the same
// network even if those rules change.
Recipe RecipeForMaps(std::string_view name, const Settings& changes, int side);

// Every setting, such that MakeRecipe gives `recipe` back.
Settings SettingsOf(const Recipe& recipe);

// The patch's size for maps of this side.
int PatchPixels(const Recipe& recipe, int side);

// The exact posterior costs the cube of the number of training maps.
bool UsesFullPosterior(const Recipe& recipe, int64_t training_maps);

}  // namespace ksztau
