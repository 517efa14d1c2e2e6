#include "core/train/footprint.h"

#include <algorithm>
#include <cmath>

#include "core/base/numeric.h"

namespace ksztau {

Footprint TrainingFootprint(const Recipe& recipe, int side, int64_t maps) {
  // LibTorch's kernels and buffers, once they are in use.
  constexpr double kLibraryBytes = 200e6;
  const double pixels = std::pow(side, 2);
  const int patch = PatchPixels(recipe, side);

  // All counts are of numbers; activations are for one map.
  double activations = 4 * pixels;
  double weights = 0;
  double features = recipe.bands + recipe.octaves * (recipe.octaves + 3) / 2.0;
  for (size_t stage = 0; stage < recipe.depths.size(); ++stage) {
    const double width = recipe.width << stage;
    const int across = CeilDiv(side, patch << stage);
    const int window = std::min(recipe.window, across);
    const double tokens = std::pow(RoundUp(across, window), 2);
    const double scores = recipe.heads[stage] * std::pow(window, 2);
    activations += recipe.depths[stage] * tokens * (24 * width + 3 * scores);
    weights +=
        (12 * recipe.depths[stage] + 2) * width * width + (stage == 0 ? patch * patch * width : 0);
    if (stage + 1 == recipe.depths.size()) features += width;
  }

  double inputs = features;
  double jacobian = 2 * features;
  double curvature = 3 * features * features;
  for (const double outputs : recipe.head) {
    weights += inputs * outputs;
    jacobian += 2 * outputs;
    curvature += 6 * outputs * outputs;
    inputs = outputs;
  }
  const double training =
      static_cast<double>(maps) * (1 - recipe.validation_fraction - recipe.test_fraction);
  if (UsesFullPosterior(recipe, std::llround(training))) curvature = 5 * training * training;

  const double summaries = 32 * pixels;
  // Each weight has a gradient, two moments and a best value beside it.
  const double floats = activations * recipe.batch + 5 * weights + summaries;
  const double doubles = curvature + 2 * training * jacobian;
  return {.memory_bytes = std::llround(std::min(kLibraryBytes + 4 * floats + 8 * doubles, 0x1p62)),
          .file_bytes =
              std::llround(4 * (weights + training * features) + 8 * static_cast<double>(maps))};
}

}  // namespace ksztau
