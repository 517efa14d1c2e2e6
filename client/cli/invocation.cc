#include "client/cli/invocation.h"

#include <fmt/format.h>

#include "client/cli/text.h"

namespace ksztau::client {

Invocation::Invocation(CLI::App& app) {
  app.add_option("--connection", connection_file_,
                 "The server's client.toml; by default the local server's")
      ->type_name("FILE")
      ->envname("KSZTAU_CONNECTION");
  app.add_flag("--json", json_, "Print the result as JSON");
}

Server& Invocation::server() { return server_ ? *server_ : server_.emplace(connection_file_); }

void Invocation::Print(const Json& result, const std::function<void()>& for_people) const {
  if (json_) {
    // File names need not be UTF-8.
    fmt::println("{}", result.dump(2, ' ', false, Json::error_handler_t::replace));
  } else if (for_people) {
    for_people();
  } else {
    PrintOutline(result);
  }
}

}  // namespace ksztau::client
