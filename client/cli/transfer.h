#pragma once

// Files on their way to and from the server.

#include <filesystem>
#include <fstream>
#include <functional>

#include "client/cli/progress_bar.h"

namespace ksztau::client {

// A file to send, a part at a time, with a progress bar.
class OutgoingFile {
 public:
  // Throws Error if it is no file, or too large.
  OutgoingFile(const std::filesystem::path& path, std::string label);

  const std::string& sha256() const { return sha256_; }
  // False after the last part.
  bool Next(std::string& part);

 private:
  std::ifstream file_;
  std::string sha256_;
  int64_t parts_ = 0;
  int64_t sent_ = 0;
  ProgressBar bar_;
};

// Has `write` fill a file beside `path`, which gets that name only once it is whole. Throws Error,
// at once if it may not be replaced or its disk lacks `bytes`.
void WriteWhole(const std::string& path, bool overwrite, int64_t bytes,
                const std::function<void(const std::string& partial)>& write);

}  // namespace ksztau::client
