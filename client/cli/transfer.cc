#include "client/cli/transfer.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "client/cli/interrupt.h"
#include "client/error.h"
#include "proto/conventions.h"
#include "proto/sha256.h"

namespace ksztau::client {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kPartBytes = 1 << 20;

}  // namespace

OutgoingFile::OutgoingFile(const fs::path& path, std::string label) : bar_(std::move(label)) {
  if (!fs::is_regular_file(path)) Reject("{} is not a file", path.string());
  const auto bytes = static_cast<int64_t>(fs::file_size(path));
  if (bytes > kMaxUploadBytes)
    Reject("{}: it may have at most {}", path.string(), FormatBytes(kMaxUploadBytes));
  parts_ = bytes / kPartBytes;
  sha256_ = Sha256OfFile(path);
  file_.open(path, std::ios::binary);
}

bool OutgoingFile::Next(std::string& part) {
  if (!file_) return false;
  part.resize(kPartBytes);
  part.resize(file_.read(part.data(), kPartBytes).gcount());
  bar_.Show(sent_++, parts_, "MiB");
  return true;
}

void WriteWhole(const std::string& path, bool overwrite, int64_t bytes,
                const std::function<void(const std::string&)>& write) {
  if (fs::exists(path)) {
    if (!fs::is_regular_file(path)) Reject("{} is not a regular file", path);
    if (!overwrite) Reject("{} exists; --force replaces it", path);
  }
  const std::string partial = fmt::format("{}.{}.partial", path, getpid());
  const int descriptor =
      open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
  if (descriptor < 0) Reject("cannot write {}: {}", path, std::strerror(errno));
  const absl::Cleanup tidy = [&] {
    close(descriptor);
    unlink(partial.c_str());
  };
  OnInterrupt("Nothing was exported.", partial);
  const auto room = static_cast<int64_t>(fs::space(partial).available);
  if (room < bytes)
    Reject("{} needs {}, and its disk has {}", path, FormatBytes(bytes), FormatBytes(room));
  write(partial);
  if (fsync(descriptor) != 0) Reject("cannot write {}: {}", path, std::strerror(errno));
  fs::rename(partial, path);
}

}  // namespace ksztau::client
