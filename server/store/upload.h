#pragma once

#include <fstream>
#include <string>

#include "server/shared/data_folder.h"

namespace ksztau::server {

// A scratch folder for what a client is sending. It goes, with whatever is still in it, when this
// object ends.
class UploadFolder {
 public:
  explicit UploadFolder(const DataFolder& folder);
  UploadFolder(const UploadFolder&) = delete;
  UploadFolder& operator=(const UploadFolder&) = delete;
  ~UploadFolder();

  std::filesystem::path File(int64_t number) const { return root_ / std::to_string(number); }

 private:
  std::filesystem::path root_;
};

// One safetensors file on its way in.
class FileUpload {
 public:
  explicit FileUpload(const DataFolder& folder)
      : scratch_(folder), file_(scratch_.File(0), std::ios::binary) {}

  void Append(std::string_view part);
  // Gives where it lies. Throws InvalidInput unless it is a safetensors file with this hash.
  std::filesystem::path Finish(const std::string& sha256);

 private:
  UploadFolder scratch_;
  std::ofstream file_;
  int64_t bytes_ = 0;
};

}  // namespace ksztau::server
