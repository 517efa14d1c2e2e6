#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "core/io/shard.h"
#include "core/train/model.h"

namespace ksztau {

struct TrainingSpec {
  std::string recipe_name;
  Settings settings;
  uint64_t seed = 0;  // Of the split, the first weights and the batches.
  double field_deg = 0;
  // Copied into the ModelCard.
  std::string code_version;
  std::string dataset;
};

// Losses are mean squared errors, in units of the variance of τ.
struct EpochRecord {
  int epoch = 0;  // From 1.
  double training_loss = 0;
  double validation_loss = 0;
  double learning_rate = 0;
};

// Trains the network, keeps its best epoch, and fits the error bar. It seeds LibTorch's generator,
// which the whole process shares, so run one at a time. Throws InvalidInput if training diverges.
Model Train(const MapSet& maps, const TrainingSpec& spec,
            const std::function<void(const EpochRecord&)>& on_epoch);

}  // namespace ksztau
