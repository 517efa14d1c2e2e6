#pragma once

// Simulating, training and evaluating in a folder, without a server. Each step leaves its finished
// work there, and goes on from it when it is run again.

#include <chrono>
#include <filesystem>
#include <string>

#include "core/device/device.h"
#include "core/sim/spec.h"
#include "core/train/trainer.h"

namespace ksztau::node {

// Says when to stop, so that a step ends within its time.
class Deadline {
 public:
  explicit Deadline(double minutes) : end_(Clock::now() + Minutes(minutes)) {}

  // Call it after each piece of work: whether a few more pieces as long as that would fit.
  bool LeavesRoom();

 private:
  using Clock = std::chrono::steady_clock;
  using Minutes = std::chrono::duration<double, std::ratio<60>>;

  Clock::time_point last_ = Clock::now();
  std::chrono::time_point<Clock, Minutes> end_;
};

struct Workplace {
  std::filesystem::path folder;
  Device device;
  Deadline deadline;
};

// These two return whether they finished.
bool SimulateStep(Workplace place, const DatasetSpec& spec);
// The seed and what describes the dataset are taken from the folder.
bool TrainStep(Workplace place, TrainingSpec spec);

void EvaluateStep(const Workplace& place);

}  // namespace ksztau::node
