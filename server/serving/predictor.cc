#include "server/serving/predictor.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "server/errors.h"

namespace ksztau::server {
namespace {

constexpr size_t kMaxWaiting = 64;
constexpr size_t kMaxResidentModels = 8;

}  // namespace

Predictor::Predictor(int tensor_threads, Device device)
    : device_(std::move(device)), thread_([this, tensor_threads](const std::stop_token& stop) {
        SetTensorThreads(tensor_threads);
        Serve(stop);
      }) {}

void Predictor::Run(const std::function<void()>& work) {
  Work task(work);
  std::future<void> done = task.get_future();
  {
    const std::scoped_lock lock(mutex_);
    if (queue_.size() >= kMaxWaiting) {
      throw Exhausted("too many predictions are waiting; try again shortly");
    }
    queue_.push_back(std::move(task));
  }
  arrived_.notify_one();
  done.get();
}

std::vector<Prediction> Predictor::Predict(const std::filesystem::path& file,
                                           std::span<const std::span<const float>> maps) {
  std::vector<Prediction> predictions;
  Run([&] {
    try {
      predictions = Resident(file).Predict(maps);
    } catch (const std::exception& error) {
      if (!device_.IsGpu()) throw;
      // Other programs may have filled the GPU, and a prediction must not wait for them.
      spdlog::warn("predicting on the CPU, because the GPU failed: {}", error.what());
      predictions = Model::Load(file).Predict(maps);
    }
  });
  return predictions;
}

void Predictor::Serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (arrived_.wait(lock, stop, [this] { return !queue_.empty(); })) {
    Work work = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    work();
    lock.lock();
  }
}

const Model& Predictor::Resident(const std::filesystem::path& file) {
  const auto found =
      std::ranges::find_if(resident_, [&](const auto& entry) { return entry.first == file; });
  if (found != resident_.end()) {
    resident_.splice(resident_.begin(), resident_, found);
  } else {
    resident_.emplace_front(file, Model::Load(file, device_));
    if (resident_.size() > kMaxResidentModels) resident_.pop_back();
  }
  return resident_.front().second;
}

}  // namespace ksztau::server
