#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <future>
#include <list>
#include <mutex>
#include <thread>

#include "server/serving/resident_models.h"

namespace ksztau::server {

// Does all of the server's tensor work on one long-lived thread. On gRPC's threads, each would
// start an OpenMP team of its own. Calls wait for their work, and throw Exhausted if too much is
// waiting already. Thread-safe.
class Predictor {
 public:
  using Maps = std::span<const std::span<const float>>;

  Predictor(int tensor_threads, Device device, int64_t resident_bytes);

  void Run(const std::function<void()>& work);

  // With the model in `file`, in one batch with other calls that wait for that model. Throws
  // Abandoned if `abandoned` says so before the work has begun.
  std::vector<Prediction> Predict(const std::filesystem::path& file, Maps maps,
                                  const std::function<bool()>& abandoned);

  size_t Waiting();
  int64_t ResidentBytes() const { return models_.bytes(); }

 private:
  // Either `work`, or `maps` for the model in `file`.
  struct Call {
    uint64_t number = 0;
    std::function<void()> work;
    std::filesystem::path file;
    Maps maps;
    std::promise<std::vector<Prediction>> answer;

    size_t Bytes() const { return maps.empty() ? 0 : maps.size() * maps[0].size_bytes(); }
  };
  using Calls = std::list<Call>;

  std::vector<Prediction> Await(Call call, const std::function<bool()>& abandoned);
  void Serve(const std::stop_token& stop);
  Calls TakeBatch();
  void Answer(Calls& batch);
  std::vector<Prediction> PredictNow(const std::filesystem::path& file, Maps maps);

  ResidentModels models_;
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  Calls queue_;
  uint64_t calls_ = 0;
  std::jthread thread_;  // Last, so that it stops first.
};

}  // namespace ksztau::server
