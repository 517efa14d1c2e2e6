#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>

#include "server/store/data_folder.h"

namespace ksztau::server {

struct WorkerExit {
  bool succeeded = false;
  bool could_not_write = false;
  std::string description;  // Such as "was ended by signal 9 (Killed)".
};

// A worker as a child process. It is killed when this object ends, and by the kernel when the
// thread that started it does.
class LocalWorker {
 public:
  LocalWorker(const std::filesystem::path& program, const AttemptFolder& attempt);
  LocalWorker(const LocalWorker&) = delete;
  LocalWorker& operator=(const LocalWorker&) = delete;
  ~LocalWorker();

  // Empty while it runs.
  std::optional<WorkerExit> Poll();

 private:
  pid_t pid_ = 0;
  std::optional<WorkerExit> exit_;
};

}  // namespace ksztau::server
