#pragma once

// What the server and its clients agree on, besides the messages.

#include <filesystem>
#include <string>

namespace ksztau {

// The server's own certificate has this name, so it holds at whatever address the server has.
inline constexpr const char* kCertificateName = "ksztau-server";
inline constexpr const char* kTokenHeader = "authorization";
inline constexpr const char* kTokenPrefix = "Bearer ";

// A client pings this often while it waits, to notice a server that has vanished.
inline constexpr int kKeepaliveMs = 60'000;

inline constexpr int64_t kMaxMaps = 1'000'000;
inline constexpr int kMaxMapSide = 4096;
// The largest map, and room for the rest of its message.
inline constexpr int kMaxMessageBytes = 4 * kMaxMapSide * kMaxMapSide + (1 << 20);

// The contents of client.toml: all that a client needs.
struct Connection {
  std::string address;
  std::string token;
  std::string certificate;  // PEM, to trust. Empty for the usual authorities.
  std::string server_name = kCertificateName;
};

inline constexpr const char* kConnectionFileName = "client.toml";
std::filesystem::path DefaultDataFolder();

std::string ToToml(const Connection& connection);
// Throws std::runtime_error with one line that names the file and what is wrong with it.
Connection ReadConnection(const std::filesystem::path& path);

// gRPC's own log would repeat, at length, the errors that ksztau reports. GRPC_VERBOSITY still
// turns it on.
void SilenceGrpcLog();

}  // namespace ksztau
