#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <optional>
#include <string>

#include "client/cli/json.h"
#include "client/cli/server.h"

namespace ksztau::client {

// What all commands share: the global options, and the connection once one is needed.
class Invocation {
 public:
  explicit Invocation(CLI::App& app);

  Server& server();

  // Writes a command's result to standard output: with --json as JSON, and otherwise through
  // `for_people`, or as indented keys and values if there is none.
  void Print(const Json& result, const std::function<void()>& for_people = nullptr) const;

 private:
  std::string connection_file_;
  bool json_ = false;
  std::optional<Server> server_;
};

// Each adds commands that refer to `invocation`.
void AddSimulateCommand(CLI::App& app, Invocation& invocation);
void AddObserveCommand(CLI::App& app, Invocation& invocation);
void AddTrainCommand(CLI::App& app, Invocation& invocation);
void AddSweepCommand(CLI::App& app, Invocation& invocation);
void AddEvaluateCommand(CLI::App& app, Invocation& invocation);
void AddPredictCommand(CLI::App& app, Invocation& invocation);
void AddJobCommands(CLI::App& app, Invocation& invocation);
void AddDatasetCommands(CLI::App& app, Invocation& invocation);
void AddModelCommands(CLI::App& app, Invocation& invocation);
void AddStatusCommand(CLI::App& app, Invocation& invocation);

}  // namespace ksztau::client
