#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/temp_folder.h"

namespace ksztau {

struct Outcome {
  int status = 0;  // 128 + the signal, if one ended it.
  std::string out;
  std::string err;
};

// One of the built programs, as a child that does not outlive this object or the test.
class Process {
 public:
  Process(const std::string& program, std::vector<std::string> arguments);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  bool Running();
  Outcome Wait();
  Outcome Signal(int signal);

 private:
  void Reap(int options);

  TempFolder output_;
  pid_t pid_;
  std::optional<int> status_;
};

// Polls until `condition` holds, and throws if two minutes pass first.
void Eventually(const std::function<bool()>& condition);

}  // namespace ksztau
