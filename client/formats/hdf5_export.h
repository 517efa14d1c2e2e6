#pragma once

#include <memory>
#include <string>

#include "ksztau/v1/service.pb.h"

namespace ksztau::client {

// Writes a dataset as docs/files.md describes, a few maps at a time. The file is unreadable until
// Finish has returned.
class Hdf5Export {
 public:
  // `provenance` is JSON that says what made the dataset.
  Hdf5Export(const std::string& path, const v1::Dataset& dataset, const std::string& provenance);
  Hdf5Export(const Hdf5Export&) = delete;
  Hdf5Export& operator=(const Hdf5Export&) = delete;
  ~Hdf5Export();

  void Append(const v1::ReadDatasetResponse& batch);
  // Throws unless every map has come and is on disk.
  void Finish();

  int64_t written() const { return written_; }

 private:
  struct File;
  std::unique_ptr<File> file_;
  int64_t written_ = 0;
};

}  // namespace ksztau::client
