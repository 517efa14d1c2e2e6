#pragma once

// File operations that survive a crash or a power cut. All throw std::system_error.

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace ksztau {

std::string ReadFile(const std::filesystem::path& path);

// Not durable by itself. A new file is readable by its owner alone.
void WriteFile(const std::filesystem::path& path, std::string_view contents);

// Syncs `from` and renames it, making the folders on the way. `to` then appears whole or not at
// all.
void Publish(const std::filesystem::path& from, const std::filesystem::path& to);

// Has `write` make a file beside `path`, and publishes that.
void PublishWith(const std::filesystem::path& path,
                 const std::function<void(const std::filesystem::path& partial)>& write);

// WriteFile, then Publish.
void PublishContents(const std::filesystem::path& path, std::string_view contents);

// An open file descriptor, which child processes do not inherit.
class Descriptor {
 public:
  Descriptor(const std::filesystem::path& path, int flags);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  // Of a new file that has no name and takes no disk.
  static Descriptor InMemory();

  int get() const { return descriptor_; }

 private:
  explicit Descriptor(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
};

// Keeps other instances of `program` out of a folder, until it ends or the process dies.
class FolderLock {
 public:
  FolderLock(const std::filesystem::path& lock_file, std::string_view program);

 private:
  Descriptor file_;
};

}  // namespace ksztau
