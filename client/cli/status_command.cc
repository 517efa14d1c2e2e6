#include <fmt/format.h>

#include "client/cli/invocation.h"
#include "client/cli/text.h"
#include "proto/conventions.h"

namespace ksztau::client {

void AddStatusCommand(CLI::App& app, Invocation& invocation) {
  app.add_subcommand("status", "What the server has, and what it is doing")
      ->callback([&invocation] {
        const auto status =
            invocation.server().Call(&Server::Stub::GetStatus, v1::GetStatusRequest());
        invocation.Print(ToJson(status), [&] {
          PrintTable({{"server", fmt::format("ksztau {}, up since {}", status.version(),
                                             FormatTime(status.started()))},
                      {"cores", std::to_string(status.cores())},
                      {"memory", FormatBytes(status.memory_bytes())},
                      {"device", status.gpu_memory_bytes() > 0
                                     ? fmt::format("{}, {}", status.device(),
                                                   FormatBytes(status.gpu_memory_bytes()))
                                     : status.device()},
                      {"free disk", FormatBytes(status.free_disk_bytes())},
                      {"jobs", fmt::format("{} running, {} queued", status.running_jobs(),
                                           status.queued_jobs())},
                      {"datasets", std::to_string(status.datasets())},
                      {"models", std::to_string(status.models())}});
        });
      });
}

}  // namespace ksztau::client
