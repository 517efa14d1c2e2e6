#include "core/io/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <fstream>
#include <sstream>
#include <system_error>

namespace ksztau {
namespace {

namespace fs = std::filesystem;

void Check(bool succeeded, std::string_view action, const fs::path& path) {
  if (succeeded) return;
  const int error = errno;
  throw std::system_error(error, std::generic_category(),
                          fmt::format("cannot {} {}", action, path.string()));
}

void Sync(const fs::path& path) {
  Check(fsync(Descriptor(path, O_RDONLY).get()) == 0, "sync", path);
}

void MakeFolderDurably(const fs::path& folder) {
  if (fs::exists(folder)) return;
  MakeFolderDurably(folder.parent_path());
  fs::create_directory(folder);
  Sync(folder.parent_path());
}

}  // namespace

std::string ReadFile(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  Check(file.is_open(), "read", path);
  std::ostringstream contents;
  contents << file.rdbuf();
  return contents.str();
}

void WriteFile(const fs::path& path, std::string_view contents) {
  const Descriptor file(path, O_WRONLY | O_CREAT | O_TRUNC);
  while (!contents.empty()) {
    const ssize_t written = write(file.get(), contents.data(), contents.size());
    Check(written > 0, "write", path);
    contents.remove_prefix(written);
  }
}

void Publish(const fs::path& from, const fs::path& to) {
  Sync(from);
  MakeFolderDurably(to.parent_path());
  fs::rename(from, to);
  Sync(to.parent_path());
}

void PublishWith(const fs::path& path, const std::function<void(const fs::path&)>& write) {
  const fs::path partial = fs::path(path) += ".partial";
  MakeFolderDurably(path.parent_path());
  write(partial);
  Publish(partial, path);
}

void PublishContents(const fs::path& path, std::string_view contents) {
  PublishWith(path, [&](const fs::path& partial) { WriteFile(partial, contents); });
}

Descriptor::Descriptor(const fs::path& path, int flags)
    : descriptor_(open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  Check(descriptor_ >= 0, "open", path);
}

Descriptor Descriptor::InMemory() {
  const int descriptor = memfd_create("ksztau", MFD_CLOEXEC);
  Check(descriptor >= 0, "make", "a file in memory");
  return Descriptor(descriptor);
}

Descriptor::~Descriptor() { close(descriptor_); }

FolderLock::FolderLock(const fs::path& lock_file, std::string_view program)
    : file_(lock_file, O_RDWR | O_CREAT) {
  if (flock(file_.get(), LOCK_EX | LOCK_NB) == 0) return;
  Check(errno == EWOULDBLOCK, "lock", lock_file);
  throw std::runtime_error(
      fmt::format("another {} is using {}", program, lock_file.parent_path().string()));
}

}  // namespace ksztau
