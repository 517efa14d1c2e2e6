#include <fmt/format.h>

#include "client/cli/session.h"
#include "client/cli/text.h"
#include "proto/conventions.h"

namespace ksztau::client {

void AddStatusCommand(CLI::App& app, Session& session) {
  app.add_subcommand("status", "What the server has, and what it is doing")->callback([&session] {
    const auto status = session.server().Call(&Server::Stub::GetStatus, v1::GetStatusRequest());
    session.Print(ToJson(status), [&] {
      PrintTable({{"server", fmt::format("ksztau {}, up since {}", status.version(),
                                         FormatTime(status.started()))},
                  {"cores", std::to_string(status.cores())},
                  {"memory", FormatBytes(status.memory_bytes())},
                  {"free disk", FormatBytes(status.free_disk_bytes())},
                  {"jobs", fmt::format("{} running, {} queued", status.running_jobs(),
                                       status.queued_jobs())},
                  {"datasets", std::to_string(status.datasets())},
                  {"models", std::to_string(status.models())}});
    });
  });
}

}  // namespace ksztau::client
