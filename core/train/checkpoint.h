#pragma once

#include <chrono>
#include <filesystem>
#include <functional>

#include "core/io/tensors.h"
#include "core/train/curve.h"

namespace ksztau {

// A file from which a training run goes on. It is scratch: one that is damaged, or that another run
// left, is ignored.
class Checkpoint {
 public:
  // The live tensors that are needed after these epochs.
  using State = std::function<Tensors(const Curve&)>;

  // `run` is any text that tells runs apart. An empty path stores nothing.
  Checkpoint(std::filesystem::path path, std::string run, State state);

  // Fills the tensors and returns the epochs so far, if the file is this run's.
  Curve Restore() const;

  // Whether enough work is unsaved to be worth the writing.
  bool IsDue() const { return Clock::now() >= due_; }

  // A crash at any moment leaves either the old file or the new one.
  void Save(const Curve& curve);

 private:
  using Clock = std::chrono::steady_clock;

  std::filesystem::path path_;
  std::string run_;
  State state_;
  Clock::time_point due_;
};

}  // namespace ksztau
