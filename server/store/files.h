#pragma once

// File operations that survive a crash or a power cut. All throw std::system_error.

#include <filesystem>
#include <string>
#include <string_view>

namespace ksztau::server {

std::string ReadFile(const std::filesystem::path& path);

// Not durable by itself. A new file is readable by its owner alone.
void WriteFile(const std::filesystem::path& path, std::string_view contents);

// Syncs `from` and renames it, making the folders on the way. `to` then appears whole or not at
// all.
void Publish(const std::filesystem::path& from, const std::filesystem::path& to);

// WriteFile, then Publish.
void PublishContents(const std::filesystem::path& path, std::string_view contents);

// An open file descriptor, which child processes do not inherit.
class Descriptor {
 public:
  Descriptor(const std::filesystem::path& path, int flags);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int get() const { return descriptor_; }

 private:
  int descriptor_;
};

// Keeps other servers out of a data folder, until it ends or the process dies.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& lock_file);

 private:
  Descriptor file_;
};

}  // namespace ksztau::server
