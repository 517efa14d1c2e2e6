#pragma once

#include <condition_variable>
#include <deque>
#include <filesystem>
#include <future>
#include <list>
#include <mutex>
#include <thread>

#include "core/train/model.h"

namespace ksztau::server {

// Keeps recently used models in memory, and runs them on one long-lived thread. On gRPC's threads,
// each would start an OpenMP team of its own. Thread-safe.
class Predictor {
 public:
  explicit Predictor(int tensor_threads);

  // Calls `use` with the model in `file`, and waits for it. Throws Exhausted if too many calls are
  // waiting already.
  std::vector<Prediction> With(const std::filesystem::path& file,
                               const std::function<std::vector<Prediction>(const Model&)>& use);

 private:
  using Work = std::packaged_task<std::vector<Prediction>()>;

  void Serve(const std::stop_token& stop);
  const Model& Resident(const std::filesystem::path& file);

  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<Work> queue_;
  std::list<std::pair<std::filesystem::path, Model>> resident_;  // Last used first.
  std::jthread thread_;                                          // Last, so that it stops first.
};

}  // namespace ksztau::server
