#pragma once

// The functions here seed LibTorch's generator, which the whole process shares: run one at a time.

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>

#include "core/base/error.h"
#include "core/io/shard.h"
#include "core/train/cache_plan.h"
#include "core/train/curve.h"
#include "core/train/model.h"

namespace ksztau {

class Diverged : public InvalidInput {
 public:
  using InvalidInput::InvalidInput;
};

struct TrainingSpec {
  std::string recipe_name;
  Settings settings{};
  uint64_t seed = 0;  // Of the split, the first weights and the batches.
  double field_deg = 0;
  // Copied into the ModelCard.
  std::string code_version{};
  std::string dataset{};
  std::string weights_source{};
  // Needed if the recipe is pretrained.
  std::filesystem::path weights{};
  // Further maps to fit the error bar on, in place of the validation maps, and their name.
  const MapSet* calibration = nullptr;
  std::string calibration_name{};
};

// How a run is carried out. Only last_epoch changes the model beyond rounding.
struct TrainingControl {
  Device device{};
  // Where to save progress now and then, and to go on from. The caller removes it at the end.
  std::filesystem::path checkpoint{};
  // Every part that CacheTokens has written. With none, the fixed steps run in every epoch.
  std::vector<std::filesystem::path> token_cache{};
  // Ends the run early, with the best epoch so far. Its checkpoint can still go on.
  int last_epoch = std::numeric_limits<int>::max();
  // Gets every epoch, those from a checkpoint too.
  std::function<void(const EpochRecord&)> on_epoch = [](const EpochRecord&) {};
  // Asked after each new epoch.
  std::function<bool(const EpochRecord&)> should_pause = [](const EpochRecord&) { return false; };
};

// Writes one part of a token cache. `spec` is any run that will use it.
void CacheTokens(const MapSet& maps, const TrainingSpec& spec, const CachePlan& plan, int64_t part,
                 const Device& device, const std::filesystem::path& output);

// Runs epochs until they are over or paused, and leaves the weights in the checkpoint.
Curve RunEpochs(const MapSet& maps, const TrainingSpec& spec, const TrainingControl& control);

// Runs the epochs that are left, keeps the best, and fits the error bar. Empty if it was paused.
std::optional<Model> Train(const MapSet& maps, const TrainingSpec& spec,
                           const TrainingControl& control);

}  // namespace ksztau
