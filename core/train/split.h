#pragma once

#include <cstdint>
#include <vector>

#include "core/io/shard.h"
#include "core/train/recipe.h"

namespace ksztau {

// Indices of maps, in rising order. All maps of one box are in the same part.
struct Split {
  std::vector<int64_t> training;    // Set the weights.
  std::vector<int64_t> validation;  // Choose the epoch and scale the error bar.
  std::vector<int64_t> test;        // Decide nothing.
};

// Throws InvalidInput if there are too few boxes to train and to fit an error bar.
void RequireEnoughBoxes(int64_t boxes, const Recipe& recipe);

// The maps of `others` from boxes that `maps` lacks. Throws InvalidInput if they are too few to fit
// an error bar.
std::vector<int64_t> FromOtherBoxes(const MapSet& others, const MapSet& maps);

// Throws InvalidInput if the spread of τ, or any upper bound on it, leaves nothing to learn.
void RequireTauVaries(double spread);

Split SplitByBox(const MapSet& maps, const Recipe& recipe, uint64_t seed);

}  // namespace ksztau
