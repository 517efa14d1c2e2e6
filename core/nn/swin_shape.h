#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "core/base/numeric.h"

namespace ksztau {

inline constexpr int64_t kMlpRatio = 4;

// A Swin transformer works in steps. The first embeds the patches, and the last takes the mean of
// the tokens. Each between is one block, with the merge that follows it at the end of a stage.
struct SwinShape {
  int64_t side = 0;  // Of the square input, in pixels.
  int64_t patch = 0;
  int64_t width = 0;  // Of the first stage; each later one doubles it.
  int64_t window = 0;
  std::vector<int> depths;
  std::vector<int> heads;

  int Stages() const { return static_cast<int>(depths.size()); }
  int Steps() const { return std::reduce(depths.begin(), depths.end()) + 2; }
  int64_t Width(int stage) const { return width << stage; }
  int64_t TokensAcross(int stage) const { return CeilDiv(side, patch << stage); }
  int64_t Features() const { return Width(Stages() - 1); }

  // The stage whose tokens go into a step.
  int StageOf(int step) const {
    int stage = 0;
    for (int end = depths[0]; end < step && stage + 1 < Stages();) end += depths[++stage];
    return stage;
  }

  // How many numbers one image is after `steps` steps, or after the first if there are none.
  int64_t NumbersAfter(int steps) const {
    const int stage = StageOf(steps);
    return steps == Steps() ? Features() : TokensAcross(stage) * TokensAcross(stage) * Width(stage);
  }
};

}  // namespace ksztau
