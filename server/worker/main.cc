// ksztau-worker does one task for ksztau-server, in the folder of its attempt. It never opens the
// database.

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iostream>
#include <string>

#include "core/base/error.h"
#include "core/base/version.h"
#include "core/io/files.h"
#include "core/sim/cpu/line_fft.h"
#include "server/shared/data_folder.h"
#include "server/shared/records.h"
#include "server/worker/tasks.h"

namespace ksztau::server {
namespace {

// Leaves the processor to the server whenever it has a prediction to make.
constexpr int kNiceness = 15;

// Returns whether the server is still there.
bool TieToServer(const std::string& server_pid) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::ignore = nice(kNiceness);
  // Memory that runs out should end this process, not the server.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  return std::to_string(getppid()) == server_pid;
}

worker::Report Begun(const worker::Assignment& assignment) {
  utsname system{};
  uname(&system);
  worker::Report report;
  report.set_begun_on(fmt::format("{} of {}, with {} thread{}", assignment.device(),
                                  system.nodename, assignment.threads(),
                                  assignment.threads() == 1 ? "" : "s"));
  return report;
}

int Work(const AttemptFolder& attempt) {
  bool reported = true;
  // Other machines see what was written only once the file is closed.
  const Reporter report = [&](const worker::Report& line) {
    std::ofstream reports(attempt.Reports(), std::ios::app);
    reported = !(reports << ToRecord(line) + '\n').flush().fail();
  };
  try {
    const auto assignment = FromRecord<worker::Assignment>(ReadFile(attempt.Assignment()));
    report(Begun(assignment));
    // Slurm may requeue a task in the moment after it has finished.
    if (!std::filesystem::exists(attempt.Output())) {
      PublishWith(attempt.Output(), [&](const std::filesystem::path& partial) {
        RunTask(assignment, partial, report);
      });
    }
    worker::Report done;
    done.set_done(true);
    report(done);
    return reported ? 0 : kWorkerCannotWrite;
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    std::cerr << message << '\n';
    worker::Report failure;
    // LibTorch's messages go on with a stack trace.
    failure.set_error(message.substr(0, message.find('\n')));
    failure.set_error_is_certain(dynamic_cast<const InvalidInput*>(&error) != nullptr);
    report(failure);
    return reported ? 1 : kWorkerCannotWrite;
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
  if (argc < 2 || argc > 3 || argv[1][0] != '/') {
    fmt::println(stderr, "ksztau-worker is started by ksztau-server, not by hand");
    return 2;
  }
  // The server's process id follows the folder, unless Slurm started the worker.
  if (argc == 3 && !server::TieToServer(argv[2])) return 1;
  return server::Work({.root = argv[1]});
}
