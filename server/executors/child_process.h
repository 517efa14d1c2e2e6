#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <optional>
#include <string>
#include <vector>

namespace ksztau::server {

// A program that is started without a shell, and killed when this object ends.
class ChildProcess {
 public:
  // `output` and `errors` are open files. A program without a slash is looked for on PATH.
  ChildProcess(std::vector<std::string> words, int output, int errors,
               char* const* environment = environ);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  // The status as waitpid gives it. Empty while it runs.
  std::optional<int> Poll();

 private:
  pid_t pid_ = 0;
  std::optional<int> status_;
};

// Such as "was ended by signal 9 (Killed)".
std::string DescribeExit(int status);

}  // namespace ksztau::server
