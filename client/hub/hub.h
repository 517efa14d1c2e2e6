#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

namespace ksztau::client {

// Such as microsoft/swin-tiny-patch4-window7-224.
bool IsHubName(const std::string& text);

struct DownloadWatcher {
  // With the file that an interruption would leave.
  std::function<void(const std::filesystem::path& partial)> on_start = [](const auto&) {};
  std::function<void(int64_t done, int64_t total)> on_bytes = [](int64_t, int64_t) {};
};

// The model.safetensors of a model on Hugging Face, in the cache that its own clients use. It is
// downloaded only if it is not there. Throws Error.
std::filesystem::path FetchFromHub(const std::string& name, const DownloadWatcher& watcher = {});

}  // namespace ksztau::client
