// ksztau-worker does one task for ksztau-server, in the folder of its attempt. It never opens the
// database.

#include <fmt/format.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iostream>
#include <string>

#include "core/base/version.h"
#include "core/io/files.h"
#include "core/sim/cpu/line_fft.h"
#include "server/store/data_folder.h"
#include "server/store/records.h"
#include "server/worker/tasks.h"

namespace ksztau::server {
namespace {

// Leaves the processor to the server whenever it has a prediction to make.
constexpr int kNiceness = 15;

int Work(const AttemptFolder& attempt, const std::string& server_pid) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The server may have died before the line above.
  if (std::to_string(getppid()) != server_pid) return 1;
  std::ignore = nice(kNiceness);
  // Memory that runs out should end this process, not the server.
  std::ofstream("/proc/self/oom_score_adj") << 1000;

  std::ofstream reports(attempt.Reports(), std::ios::app);
  const Reporter report = [&](const worker::Report& line) {
    reports << ToRecord(line) + '\n' << std::flush;
  };
  try {
    RunTask(FromRecord<worker::Assignment>(ReadFile(attempt.Assignment())), attempt.Output(),
            report);
    return 0;
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    std::cerr << message << '\n';
    worker::Report failure;
    // LibTorch's messages go on with a stack trace.
    failure.set_error(message.substr(0, message.find('\n')));
    report(failure);
    return reports ? 1 : kWorkerCannotWrite;
  }
}

}  // namespace
}  // namespace ksztau::server

// NOLINTNEXTLINE(bugprone-exception-escape): the server reports a worker that aborts.
int main(int argc, char** argv) {
  namespace server = ksztau::server;
  if (argc == 2 && std::string_view(argv[1]) == "--version") {
    fmt::println("ksztau-worker {}\nFFTW: {}", ksztau::CodeVersion(), ksztau::FftwLibraryPath());
    return 0;
  }
  if (argc != 3) {
    fmt::println(stderr, "ksztau-worker is started by ksztau-server, not by hand");
    return 2;
  }
  return server::Work({.root = argv[1]}, argv[2]);
}
