#include "server/store/upload.h"

#include <atomic>

#include "core/base/error.h"
#include "core/io/safetensors.h"
#include "proto/conventions.h"
#include "proto/sha256.h"
#include "server/shared/errors.h"

namespace ksztau::server {

UploadFolder::UploadFolder(const DataFolder& folder) {
  static std::atomic<int64_t> uploads;
  root_ = folder.Attempts() / fmt::format("upload-{}", ++uploads);
  std::filesystem::create_directories(root_);
}

UploadFolder::~UploadFolder() {
  std::error_code cleared_at_next_start;
  std::filesystem::remove_all(root_, cleared_at_next_start);
}

void FileUpload::Append(std::string_view part) {
  bytes_ += std::ssize(part);
  Require(bytes_ <= kMaxUploadBytes, "a file may have at most {}", FormatBytes(kMaxUploadBytes));
  if (!(file_ << part).flush()) {
    throw Exhausted("the server cannot store the file; its disk may be full");
  }
}

std::filesystem::path FileUpload::Finish(const std::string& sha256) {
  file_.close();
  std::filesystem::path path = scratch_.File(0);
  Require(Sha256OfFile(path) == sha256, "the file that arrived does not have the SHA-256 given");
  try {
    const SafetensorsFile readable(path);
  } catch (const UnreadableFile& error) {
    throw InvalidInput(fmt::format("cannot read the weights: {}", error.reason()));
  }
  return path;
}

}  // namespace ksztau::server
