#include "server/serving/predictor.h"

#include <spdlog/spdlog.h>

#include "server/shared/errors.h"

namespace ksztau::server {
namespace {

constexpr size_t kMaxWaiting = 256;
constexpr size_t kMaxWaitingBytes = size_t{512} << 20;
// A larger batch is no faster, and keeps its first caller waiting.
constexpr size_t kMaxBatchBytes = size_t{4} << 20;
constexpr std::chrono::milliseconds kAbandonCheckInterval{10};

}  // namespace

Predictor::Predictor(int tensor_threads, Device device, int64_t resident_bytes)
    : models_(std::move(device), resident_bytes),
      thread_([this, tensor_threads](const std::stop_token& stop) {
        SetTensorThreads(tensor_threads);
        Serve(stop);
      }) {}

void Predictor::Run(const std::function<void()>& work) {
  Call call;
  call.work = work;
  Await(std::move(call), [] { return false; });
}

std::vector<Prediction> Predictor::Predict(const std::filesystem::path& file, Maps maps,
                                           const std::function<bool()>& abandoned) {
  Call call;
  call.file = file;
  call.maps = maps;
  return Await(std::move(call), abandoned);
}

size_t Predictor::Waiting() {
  const std::scoped_lock lock(mutex_);
  return queue_.size();
}

std::vector<Prediction> Predictor::Await(Call call, const std::function<bool()>& abandoned) {
  auto answer = call.answer.get_future();
  std::unique_lock lock(mutex_);
  size_t bytes = call.Bytes();
  for (const Call& other : queue_) bytes += other.Bytes();
  if (queue_.size() >= kMaxWaiting || bytes > kMaxWaitingBytes) {
    throw Exhausted("too many predictions are waiting; try again shortly");
  }
  const uint64_t number = call.number = ++calls_;
  queue_.push_back(std::move(call));
  lock.unlock();
  arrived_.notify_one();
  while (answer.wait_for(kAbandonCheckInterval) != std::future_status::ready) {
    if (!abandoned()) continue;
    const std::scoped_lock again(mutex_);
    if (queue_.remove_if([&](const Call& other) { return other.number == number; }) > 0) {
      throw Abandoned("the client has stopped waiting");
    }
  }
  return answer.get();
}

void Predictor::Serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (arrived_.wait(lock, stop, [this] { return !queue_.empty(); })) {
    Calls batch = TakeBatch();
    lock.unlock();
    Answer(batch);
    lock.lock();
  }
}

Predictor::Calls Predictor::TakeBatch() {
  Calls batch;
  batch.splice(batch.end(), queue_, queue_.begin());
  if (batch.front().work) return batch;
  size_t bytes = batch.front().Bytes();
  for (auto next = queue_.begin(); next != queue_.end();) {
    const auto call = next++;
    if (call->file != batch.front().file || bytes + call->Bytes() > kMaxBatchBytes) continue;
    bytes += call->Bytes();
    batch.splice(batch.end(), queue_, call);
  }
  return batch;
}

void Predictor::Answer(Calls& batch) {
  std::vector<Prediction> all;
  try {
    if (batch.front().work) {
      batch.front().work();
    } else {
      std::vector<std::span<const float>> maps;
      for (const Call& call : batch) maps.insert(maps.end(), call.maps.begin(), call.maps.end());
      all = PredictNow(batch.front().file, maps);
    }
  } catch (...) {
    for (Call& call : batch) call.answer.set_exception(std::current_exception());
    return;
  }
  auto next = all.begin();
  for (Call& call : batch) {
    const auto first = std::exchange(next, next + std::ssize(call.maps));
    call.answer.set_value({first, next});
  }
}

std::vector<Prediction> Predictor::PredictNow(const std::filesystem::path& file, Maps maps) {
  try {
    return models_.Get(file).Predict(maps);
  } catch (const std::exception& error) {
    if (!models_.device().IsGpu()) throw;
    // Other programs may have filled the GPU, and a prediction must not wait for them.
    spdlog::warn("predicting on the CPU, because the GPU failed: {}", error.what());
    return Model::Load(file).Predict(maps);
  }
}

}  // namespace ksztau::server
