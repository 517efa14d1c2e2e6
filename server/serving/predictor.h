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

// Keeps recently used models in memory, and does all of the server's tensor work on one long-lived
// thread. On gRPC's threads, each would start an OpenMP team of its own. Thread-safe.
class Predictor {
 public:
  Predictor(int tensor_threads, Device device);

  // Does `work` on that thread, and waits for it. Throws Exhausted if too many calls are waiting
  // already.
  void Run(const std::function<void()>& work);

  // With the model in `file`, through Run.
  std::vector<Prediction> Predict(const std::filesystem::path& file,
                                  std::span<const std::span<const float>> maps);

 private:
  using Work = std::packaged_task<void()>;

  void Serve(const std::stop_token& stop);
  const Model& Resident(const std::filesystem::path& file);

  Device device_;
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<Work> queue_;
  std::list<std::pair<std::filesystem::path, Model>> resident_;  // Last used first.
  std::jthread thread_;                                          // Last, so that it stops first.
};

}  // namespace ksztau::server
