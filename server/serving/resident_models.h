#pragma once

#include <atomic>
#include <filesystem>
#include <list>

#include "core/train/model.h"

namespace ksztau::server {

// The models used last, as far as they fit a budget of memory. The very last always stays. Only
// bytes() is thread-safe.
class ResidentModels {
 public:
  ResidentModels(Device device, int64_t budget_bytes)
      : device_(std::move(device)), budget_bytes_(budget_bytes) {}

  // Valid until the next call.
  const Model& Get(const std::filesystem::path& file);

  const Device& device() const { return device_; }
  // An estimate.
  int64_t bytes() const { return bytes_; }

 private:
  struct Entry {
    std::filesystem::path file;
    int64_t bytes;
    Model model;
  };

  Device device_;
  int64_t budget_bytes_;
  std::atomic<int64_t> bytes_ = 0;
  std::list<Entry> entries_;  // Last used first.
};

}  // namespace ksztau::server
