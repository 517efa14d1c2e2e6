#include "client/cli/interrupt.h"

#include <unistd.h>

#include <csignal>
#include <tuple>

#include "client/error.h"

namespace ksztau::client {
namespace {

// Prepared beforehand, because a signal handler may not allocate.
std::string farewell;
std::string file_to_remove;

void Interrupted(int /*signal*/) {
  unlink(file_to_remove.c_str());
  std::ignore = write(STDERR_FILENO, farewell.data(), farewell.size());
  _exit(static_cast<int>(ExitCode::kInterrupted));
}

}  // namespace

void OnInterrupt(const std::string& message, const std::string& partial_file) {
  // The handler must not see the strings while they change.
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGTERM, SIG_DFL);
  farewell = "\n" + message + "\n";
  file_to_remove = partial_file;
  std::signal(SIGINT, Interrupted);
  std::signal(SIGTERM, Interrupted);
}

}  // namespace ksztau::client
