#include "server/store/weights_upload.h"

#include <atomic>

#include "core/base/error.h"
#include "core/io/files.h"
#include "core/io/safetensors.h"
#include "proto/conventions.h"
#include "proto/sha256.h"
#include "server/errors.h"

namespace ksztau::server {

WeightsUpload::WeightsUpload(const DataFolder& folder) : folder_(&folder) {
  static std::atomic<int64_t> uploads;
  partial_ = folder.Attempts() / fmt::format("upload-{}", ++uploads);
  std::filesystem::create_directories(folder.Attempts());
  file_.open(partial_, std::ios::binary);
}

WeightsUpload::~WeightsUpload() {
  std::error_code cleared_at_next_start;
  std::filesystem::remove(partial_, cleared_at_next_start);
}

void WeightsUpload::Append(std::string_view part) {
  bytes_ += std::ssize(part);
  Require(bytes_ <= kMaxWeightsBytes, "weights may have at most {}", FormatBytes(kMaxWeightsBytes));
  if (!file_.write(part.data(), std::ssize(part)).flush()) {
    throw Exhausted("the server cannot store the weights; its disk may be full");
  }
}

void WeightsUpload::Finish(const std::string& sha256) {
  const std::filesystem::path destination = folder_->Weights(sha256);
  file_.close();
  Require(Sha256OfFile(partial_) == sha256,
          "the weights that arrived do not have the SHA-256 given");
  try {
    const SafetensorsFile readable(partial_);
  } catch (const UnreadableFile& error) {
    throw InvalidInput(fmt::format("cannot read the weights: {}", error.reason()));
  }
  Publish(partial_, destination);
}

}  // namespace ksztau::server
