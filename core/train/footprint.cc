#include "core/train/footprint.h"

#include <algorithm>
#include <cmath>

namespace ksztau {
namespace {

// Of numbers. Activations are for one map.
struct Counts {
  double features = 0;
  double weights = 0;
  double learning_weights = 0;
  double activations = 0;
};

Counts CountTransformer(const Recipe& recipe, int side) {
  if (!recipe.HasSwin()) return {};
  const SwinShape shape = SwinShapeOf(recipe, side);
  Counts counts{.features = static_cast<double>(shape.Features()),
                .weights = static_cast<double>(shape.patch * shape.patch * shape.width),
                .activations = 4 * std::pow(std::max<int64_t>(side, shape.side), 2)};
  double largest_fixed = 0;
  for (int step = 1; step + 1 < shape.Steps(); ++step) {
    const int stage = shape.StageOf(step);
    const auto width = static_cast<double>(shape.Width(stage));
    const int64_t window = std::min(shape.window, shape.TokensAcross(stage));
    const double tokens = std::pow(RoundUp(shape.TokensAcross(stage), window), 2);
    const double activations = tokens * (24 * width + 3 * shape.heads[stage] * std::pow(window, 2));
    const double weights = (shape.StageOf(step + 1) > stage ? 20 : 12) * width * width;
    counts.weights += weights;
    if (step >= FrozenSteps(recipe)) counts.learning_weights += weights;
    if (step >= FixedSteps(recipe)) {
      counts.activations += activations;
    } else {
      largest_fixed = std::max(largest_fixed, activations);
    }
  }
  // Fixed steps keep nothing, and take a few images at a time.
  counts.activations += 4 * largest_fixed / recipe.batch;
  return counts;
}

// At least as many as the head gets.
double CountSummaries(const Recipe& recipe) {
  constexpr int kEnvelopeBands = 6;
  if (!recipe.summaries) return 0;
  return recipe.bands * (recipe.decorrelate ? 2 : 1) + recipe.octaves * (recipe.octaves + 3) / 2.0 +
         kEnvelopeBands * recipe.envelopes;
}

}  // namespace

int64_t FullPosteriorSize(const Recipe& recipe, int side, int64_t training_maps) {
  if (recipe.laplace_layers != "last") return training_maps;
  const int64_t features =
      std::llround(CountTransformer(recipe, side).features + CountSummaries(recipe));
  return std::min(training_maps,
                  (recipe.head.empty() ? features : recipe.head.back()) + 1 + features);
}

Footprint TrainingFootprint(const Recipe& recipe, int side, int64_t maps) {
  // LibTorch's kernels and buffers, once they are in use.
  constexpr double kLibraryBytes = 200e6;
  auto [features, weights, learning_weights, activations] = CountTransformer(recipe, side);
  features += CountSummaries(recipe);

  double inputs = features;
  double jacobian = 2 * features;
  double curvature = 3 * features * features;
  for (const double outputs : recipe.head) {
    weights += inputs * outputs;
    learning_weights += inputs * outputs;
    jacobian += 2 * outputs;
    curvature += 6 * outputs * outputs;
    inputs = outputs;
  }
  const double training =
      static_cast<double>(maps) * (1 - recipe.validation_fraction - recipe.test_fraction);
  if (UsesFullPosterior(recipe, std::llround(training))) {
    // A kernel for each tensor, and the matrices made from them.
    const auto size = static_cast<double>(FullPosteriorSize(recipe, side, std::llround(training)));
    curvature = (2 * static_cast<double>(recipe.head.size()) + 9) * size * training;
  }

  // A batch that is observed or filtered is held whole, in several forms.
  const bool prepares_maps =
      recipe.fresh_noise || (recipe.HasSwin() && (recipe.whiten || recipe.min_ell > 0));
  if (prepares_maps) activations += 6 * std::pow(side, 2);
  const double summaries = 32 * std::pow(side, 2);
  // Each weight has a packed copy and one in a file. One that learns also has a gradient, two
  // moments, a best value and a copy for clipping.
  const double floats = activations * recipe.batch + 3 * weights + 5 * learning_weights + summaries;
  const double doubles = curvature + 4 * training * jacobian;
  return {.memory_bytes = std::llround(std::min(kLibraryBytes + 4 * floats + 8 * doubles, 0x1p62)),
          .file_bytes =
              std::llround(4 * (weights + training * features) + 8 * static_cast<double>(maps)),
          .learning_weight_bytes = std::llround(4 * learning_weights)};
}

}  // namespace ksztau
