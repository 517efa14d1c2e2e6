#include "core/train/curve.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ksztau {
namespace {

// A linear rise, then a cosine fall. `progress` runs from 0 to 1.
double OneCycle(double progress) {
  constexpr double kWarmUpShare = 0.15;
  if (progress < kWarmUpShare) return progress / kWarmUpShare;
  return (1 + std::cos(std::numbers::pi * (progress - kWarmUpShare) / (1 - kWarmUpShare))) / 2;
}

// As PyTorch's ReduceLROnPlateau.
double Plateau(const Curve& curve, const Recipe& recipe) {
  constexpr double kLeastGain = 1e-4;
  double factor = 1;
  double best = INFINITY;
  int stalled = 0;
  for (const EpochRecord& record : curve) {
    if (record.validation_loss < best * (1 - kLeastGain)) {
      best = record.validation_loss;
      stalled = 0;
    } else if (++stalled > recipe.plateau_patience) {
      factor *= recipe.plateau_factor;
      stalled = 0;
    }
  }
  return factor;
}

}  // namespace

const EpochRecord& BestEpoch(const Curve& curve) {
  return *std::ranges::min_element(curve, {}, [](const EpochRecord& record) {
    return std::pair(!record.online,
                     record.online ? -record.online->log_evidence : record.validation_loss);
  });
}

bool IsOver(const Curve& curve, const Recipe& recipe) {
  if (std::ssize(curve) >= recipe.epochs) return true;
  if (curve.empty() || recipe.patience == 0 || (recipe.online && !curve.back().online))
    return false;
  return curve.back().epoch - BestEpoch(curve).epoch >= recipe.patience;
}

double LearningRate(const Curve& curve, double share, const Recipe& recipe) {
  if (recipe.schedule == "constant") return recipe.lr;
  if (recipe.schedule == "plateau") return recipe.lr * Plateau(curve, recipe);
  return recipe.lr * OneCycle((static_cast<double>(curve.size()) + share) / recipe.epochs);
}

}  // namespace ksztau
