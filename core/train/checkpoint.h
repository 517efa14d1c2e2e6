#pragma once

#include <chrono>
#include <filesystem>
#include <vector>

#include "core/io/tensors.h"
#include "core/train/trainer.h"

namespace ksztau {

// A file from which a training run goes on. It is scratch: one that is damaged, or that another run
// left, is ignored.
class Checkpoint {
 public:
  // `state` refers to the live tensors. An empty path stores nothing.
  Checkpoint(std::filesystem::path path, const ModelCard& card, Tensors state);

  // Fills the tensors and returns the epochs so far, if the file is this run's.
  std::vector<EpochRecord> Restore() const;

  // Whether enough work is unsaved to be worth the writing.
  bool IsDue() const { return Clock::now() >= due_; }

  // A crash at any moment leaves either the old file or the new one.
  void Save(const std::vector<EpochRecord>& curve);

 private:
  using Clock = std::chrono::steady_clock;

  std::filesystem::path path_;
  std::string run_;
  Tensors state_;
  Clock::time_point due_;
};

}  // namespace ksztau
