#include "proto/connection.h"

#include <absl/log/globals.h>
#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <stdexcept>

namespace ksztau {

std::filesystem::path DefaultDataFolder() {
  const char* data_home = std::getenv("XDG_DATA_HOME");
  if (data_home != nullptr && *data_home != '\0') {
    return std::filesystem::path(data_home) / "ksztau";
  }
  const char* home = std::getenv("HOME");
  return std::filesystem::path(home != nullptr ? home : "") / ".local/share/ksztau";
}

std::string ToToml(const Connection& connection) {
  std::ostringstream text;
  toml::table table{{"address", connection.address},
                    {"token", connection.token},
                    {"server_name", connection.server_name}};
  if (!connection.certificate.empty()) table.insert("certificate", connection.certificate);
  text << "# Whoever has this file can use the ksztau server. Keep it private.\n" << table << '\n';
  return text.str();
}

Connection ReadConnection(const std::filesystem::path& path) {
  toml::table table;
  try {
    table = toml::parse_file(path.string());
  } catch (const toml::parse_error& error) {
    const auto line = error.source().begin.line;
    // The parser's description can quote the token.
    throw std::runtime_error(
        line == 0 ? fmt::format("cannot read {}", path.string())
                  : fmt::format("{}: line {} is not valid TOML", path.string(), line));
  }
  const auto field = [&](const char* key) {
    std::string value = table[key].value_or("");
    if (value.empty()) {
      throw std::runtime_error(
          fmt::format("{} has no {}; copy client.toml from the server again", path.string(), key));
    }
    return value;
  };
  Connection connection{.address = field("address"),
                        .token = field("token"),
                        .certificate = table["certificate"].value_or(""),
                        .server_name = table["server_name"].value_or(kCertificateName)};
  // No authority vouches for the server's own certificate.
  if (connection.server_name == kCertificateName) field("certificate");
  // gRPC aborts the process on a header that is not printable ASCII.
  if (!std::ranges::all_of(connection.token, [](char c) { return c >= ' ' && c <= '~'; })) {
    throw std::runtime_error(fmt::format("{}: the token holds a stray character", path.string()));
  }
  return connection;
}

void SilenceGrpcLog() { absl::SetMinLogLevel(absl::LogSeverityAtLeast::kInfinity); }

}  // namespace ksztau
