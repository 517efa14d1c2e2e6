#include <algorithm>
#include <cstdio>

#include "client/cli/invocation.h"
#include "client/error.h"

namespace ksztau::client {
namespace {

// The command that the user was typing when parsing stopped, such as "ksztau job".
std::string CommandSoFar(const CLI::App& app) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  return chosen.empty() ? app.get_name() : app.get_name() + " " + CommandSoFar(*chosen.front());
}

void Run(int argc, char** argv) {
  CLI::App app("Infers the CMB optical depth τ from kSZ maps, through a ksztau-server.", "ksztau");
  app.footer(
      "Example:\n"
      "  ksztau simulate maps --preset quick\n"
      "  ksztau train mine --dataset maps\n"
      "  ksztau predict map.npy --model mine --units uK --field-deg 16.29\n\n"
      "--connection and --json may also follow any command.");
  app.set_version_flag("--version", KSZTAU_VERSION);
  app.require_subcommand(1)->fallthrough();
  Invocation invocation(app);
  AddSimulateCommand(app, invocation);
  AddObserveCommand(app, invocation);
  AddTrainCommand(app, invocation);
  AddSweepCommand(app, invocation);
  AddEvaluateCommand(app, invocation);
  AddPredictCommand(app, invocation);
  AddJobCommands(app, invocation);
  AddDatasetCommands(app, invocation);
  AddModelCommands(app, invocation);
  AddStatusCommand(app, invocation);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    app.exit(help);
  } catch (const CLI::ParseError& error) {
    const std::vector<std::string> unknown = app.remaining(/*recurse=*/true);
    Reject("{}; see `{} --help`",
           unknown.empty() ? error.what()
                           : fmt::format("{:?} is not understood here", unknown.front()),
           CommandSoFar(app));
  }
  if (std::fflush(stdout) != 0) throw Error(ExitCode::kFailed, "cannot write to standard output");
}

int Report(std::string message, ExitCode code) {
  std::ranges::replace(message, '\n', ' ');
  std::fflush(stdout);
  std::fprintf(stderr, "ksztau: %s\n", message.c_str());
  return static_cast<int>(code);
}

}  // namespace
}  // namespace ksztau::client

int main(int argc, char** argv) {
  namespace client = ksztau::client;
  try {
    client::Run(argc, argv);
    return 0;
  } catch (const client::Error& error) {
    return client::Report(error.what(), error.code());
  } catch (const std::exception& error) {
    return client::Report(error.what(), client::ExitCode::kFailed);
  }
}
