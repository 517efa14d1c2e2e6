#include "core/train/split.h"

#include <cmath>
#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/random.h"

namespace ksztau {
namespace {

constexpr int64_t kMinTrainingBoxes = 20;
// An error bar fitted on this many is itself uncertain by a quarter.
constexpr int64_t kMinValidationBoxes = 8;

int64_t Share(int64_t boxes, double fraction) {
  return std::llround(static_cast<double>(boxes) * fraction);
}

}  // namespace

void RequireEnoughBoxes(int64_t boxes, const Recipe& recipe) {
  const int64_t validation = Share(boxes, recipe.validation_fraction);
  const int64_t training = boxes - validation - Share(boxes, recipe.test_fraction);
  if (recipe.IsExact()) {
    Require(training >= kMinTrainingBoxes,
            "too few maps: {} independent ones leave {} to train on, where at least {} are needed",
            boxes, training, kMinTrainingBoxes);
    return;
  }
  Require(training >= kMinTrainingBoxes && validation >= kMinValidationBoxes,
          "too few maps: {} independent ones leave {} to train on and {} to fit the error bar, "
          "where at least {} and {} are needed",
          boxes, training, validation, kMinTrainingBoxes, kMinValidationBoxes);
}

std::vector<int64_t> FromOtherBoxes(const MapSet& others, const MapSet& maps) {
  std::set<uint64_t> known;
  for (int64_t i = 0; i < maps.size(); ++i) known.insert(maps[i].spec.seed);
  std::set<uint64_t> boxes;
  std::vector<int64_t> indices;
  for (int64_t i = 0; i < others.size(); ++i) {
    if (known.contains(others[i].spec.seed)) continue;
    boxes.insert(others[i].spec.seed);
    indices.push_back(i);
  }
  Require(std::ssize(boxes) >= kMinValidationBoxes,
          "the calibration dataset has {} boxes that the training dataset lacks, where at least {} "
          "are needed",
          boxes.size(), kMinValidationBoxes);
  return indices;
}

void RequireTauVaries(double spread) {
  // Below this, τ differs between maps only by sample variance.
  constexpr double kLeast = 1e-5;
  Require(spread >= kLeast,
          "τ is the same in every map, so there is nothing to learn; simulate a range of zbar");
}

Split SplitByBox(const MapSet& maps, const Recipe& recipe, uint64_t seed) {
  std::map<uint64_t, int64_t> box_number;
  for (int64_t i = 0; i < maps.size(); ++i) {
    box_number.try_emplace(maps[i].spec.seed, std::ssize(box_number));
  }
  const int64_t boxes = std::ssize(box_number);
  RequireEnoughBoxes(boxes, recipe);
  const std::vector<int64_t> rank = Random(seed, RandomStream::kSplit).Permutation(boxes);
  const int64_t test = Share(boxes, recipe.test_fraction);
  const int64_t held_out = test + Share(boxes, recipe.validation_fraction);
  Split split;
  for (int64_t i = 0; i < maps.size(); ++i) {
    const int64_t place = rank[box_number.at(maps[i].spec.seed)];
    if (place < test) {
      split.test.push_back(i);
    } else {
      (place < held_out ? split.validation : split.training).push_back(i);
    }
  }
  return split;
}

}  // namespace ksztau
