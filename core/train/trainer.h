#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "core/io/shard.h"
#include "core/train/model.h"

namespace ksztau {

struct TrainingSpec {
  std::string recipe_name;
  Settings settings{};
  uint64_t seed = 0;  // Of the split, the first weights and the batches.
  double field_deg = 0;
  // Copied into the ModelCard.
  std::string code_version{};
  std::string dataset{};
};

// Losses are mean squared errors, in units of the variance of τ.
struct EpochRecord {
  int epoch = 0;  // From 1.
  double training_loss = 0;
  double validation_loss = 0;
  double learning_rate = 0;
};

// How a run is carried out. None of it changes the model beyond rounding.
struct TrainingControl {
  Device device{};
  // Where to save progress now and then, and to go on from. The caller removes it at the end.
  std::filesystem::path checkpoint{};
  // Gets every epoch, those from a checkpoint too.
  std::function<void(const EpochRecord&)> on_epoch = [](const EpochRecord&) {};
  // Asked after each new epoch.
  std::function<bool(const EpochRecord&)> should_pause = [](const EpochRecord&) { return false; };
};

// Trains the network, keeps its best epoch, and fits the error bar. Empty if it was paused. It
// seeds LibTorch's generator, which the whole process shares, so run one at a time. Throws
// InvalidInput if training diverges.
std::optional<Model> Train(const MapSet& maps, const TrainingSpec& spec,
                           const TrainingControl& control);

}  // namespace ksztau
