#pragma once

#include <fstream>
#include <string>

#include "server/store/data_folder.h"

namespace ksztau::server {

// A file of pretrained weights on its way into the data folder. Unless it is finished, it leaves
// nothing.
class WeightsUpload {
 public:
  explicit WeightsUpload(const DataFolder& folder);
  WeightsUpload(const WeightsUpload&) = delete;
  WeightsUpload& operator=(const WeightsUpload&) = delete;
  ~WeightsUpload();

  void Append(std::string_view part);
  // Throws InvalidInput unless it is a safetensors file with this hash.
  void Finish(const std::string& sha256);

 private:
  const DataFolder* folder_;
  std::filesystem::path partial_;
  std::ofstream file_;
  int64_t bytes_ = 0;
};

}  // namespace ksztau::server
