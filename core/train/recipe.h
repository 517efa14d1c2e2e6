#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/nn/swin_shape.h"

namespace ksztau {

// All that decides a model, besides its dataset and seed. The defaults are those of `hybrid`, and
// docs/models.md explains each. A setting that a stored model lacks takes its named recipe's
// default, so a new one's default must do what was done without it, or Model::Load must set it.
struct Recipe {
  // The Swin transformer. No depths, no transformer.
  std::vector<int> depths = {2, 2};
  std::vector<int> heads = {2, 4};
  int width = 32;
  int window = 8;
  int patch = 0;   // In pixels; 0 lets the map's size decide.
  int resize = 0;  // The side that it sees; 0 is the map's own.
  std::string input = "standardised";
  bool pretrained = false;
  std::optional<int> unfrozen;  // Counted from the end; empty for all.
  std::string unfrozen_unit = "blocks";
  bool unfrozen_norms = false;
  int views = 16;
  int averaged_views = 8;
  std::string precision = "fp32";

  // What the model sees of a map.
  int min_ell = 0;
  bool whiten = false;
  bool fresh_noise = false;  // In each epoch, if the maps are observed.

  bool summaries = true;  // Whether the head gets them. They always serve to refuse maps.
  int bands = 24;
  int octaves = 6;
  int envelopes = 3;
  bool decorrelate = false;  // Adds a whitened copy of the band powers.

  std::vector<int> head = {64, 64};
  bool linear_path = true;
  double dropout = 0.05;

  int epochs = 20;
  int patience = 0;
  int batch = 32;
  std::string optimiser = "adamw";
  double lr = 4e-3;
  std::string schedule = "one_cycle";
  double plateau_factor = 0.5;
  int plateau_patience = 5;
  double clip = 1;
  double weight_decay = 0.05;
  double head_decay = 6000;  // Divided by the number of training maps, as a prior would be.
  double validation_fraction = 0.15;
  double test_fraction = 0.15;

  std::string laplace = "auto";
  std::string laplace_layers = "all";
  std::string prior = "tensor";
  bool online = false;
  int burn_in = 10;
  double lr_hyp = 0.01;

  bool HasSwin() const { return !depths.empty(); }
  // Then each training box is left out in turn, in place of validation maps.
  bool IsExact() const { return optimiser == "exact"; }
};

// Each field of a Recipe as a user types it, such as {"depths", "2,2"}.
using Settings = std::map<std::string, std::string>;

inline constexpr std::string_view kDefaultRecipe = "hybrid";

// The named recipe with `changes` made. Throws InvalidInput, naming what is wrong.
Recipe MakeRecipe(std::string_view name, const Settings& changes);

// The same, with what depends on the maps' size filled in. A model's file must give the same
// network even if those rules change.
Recipe RecipeForMaps(std::string_view name, const Settings& changes, int side);

// Fills in what suits observed maps, where `settings` leave it open.
void SuitToObserving(std::string_view name, Settings& settings);

// Throws InvalidInput if the recipe would leave too little of such maps.
void RequireModesLeft(const Recipe& recipe, int side, double field_deg);

// Every setting, such that MakeRecipe gives `recipe` back.
Settings SettingsOf(const Recipe& recipe);

// The transformer for maps of this side.
SwinShape SwinShapeOf(const Recipe& recipe, int side);

// How many of the transformer's first steps are frozen, their norms perhaps apart.
int FrozenSteps(const Recipe& recipe);
// How many of them give the same tokens in every epoch.
int FixedSteps(const Recipe& recipe);
bool SwinLearns(const Recipe& recipe);

// The exact posterior costs the cube of the number of training maps, or of weights if they are
// fewer.
bool UsesFullPosterior(const Recipe& recipe, int64_t training_maps);

}  // namespace ksztau
