#pragma once

// What follows from the epochs so far. Keeping no other state lets a run resume from them alone.

#include <optional>
#include <vector>

#include "core/train/recipe.h"

namespace ksztau {

// The Laplace approximation after an online epoch.
struct OnlineRecord {
  double log_evidence = 0;
  double noise = 0;
  std::vector<double> prior_precisions;
};

// Losses are mean squared errors, in units of the variance of τ.
struct EpochRecord {
  int epoch = 0;  // From 1.
  double training_loss = 0;
  double validation_loss = 0;
  double learning_rate = 0;
  std::optional<OnlineRecord> online{};
};

using Curve = std::vector<EpochRecord>;

// The epoch with the greatest evidence if any has one, or else with the least validation loss.
const EpochRecord& BestEpoch(const Curve& curve);

// Whether all epochs have run, or the patience has run out.
bool IsOver(const Curve& curve, const Recipe& recipe);

// In the epoch after `curve`, of which `share` is done.
double LearningRate(const Curve& curve, double share, const Recipe& recipe);

}  // namespace ksztau
