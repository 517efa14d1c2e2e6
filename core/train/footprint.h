#pragma once

#include <cstdint>

#include "core/train/recipe.h"

namespace ksztau {

struct Footprint {
  int64_t memory_bytes = 0;
  int64_t file_bytes = 0;
  int64_t learning_weight_bytes = 0;  // A checkpoint is four times this, and once it is over, once.
};

// At least the side of an exact posterior's matrices.
int64_t FullPosteriorSize(const Recipe& recipe, int side, int64_t training_maps);

// A generous estimate of what training on `maps` maps takes, and of the model that it makes.
Footprint TrainingFootprint(const Recipe& recipe, int side, int64_t maps);

}  // namespace ksztau
