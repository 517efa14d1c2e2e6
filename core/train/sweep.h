#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/train/recipe.h"

namespace ksztau {

// The values that a sweep tries for one setting.
struct SweepAxis {
  enum class Kind : uint8_t { kLog, kLinear, kInteger, kChoice };

  std::string setting;
  Kind kind = Kind::kChoice;
  double low = 0;
  double high = 0;
  std::vector<std::string> choices{};
  int count = 1;  // For a setting that is a list: how many numbers to draw.
};

using Space = std::vector<SweepAxis>;

// Tables 1 and 2 of the paper for its recipes.
Space DefaultSpace(std::string_view recipe_name);

// A Latin hypercube: each trial's value on each axis. Throws InvalidInput for an unsound space;
// whether a trial's values go together is for MakeRecipe to say.
std::vector<Settings> DrawTrials(const Space& space, int64_t trials, uint64_t seed);

// Throws InvalidInput for an axis that cannot change how trials of this recipe rank.
void RequireRankable(const Space& space, const Recipe& recipe);

}  // namespace ksztau
