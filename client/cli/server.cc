#include "client/cli/server.h"

#include <absl/strings/match.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "client/error.h"

namespace ksztau::client {
namespace {

Connection Load(const std::string& file) {
  std::error_code absent;
  if (!std::filesystem::exists(file, absent)) {
    throw Error(ExitCode::kNoServer,
                fmt::format("there is no {}; start ksztau-server, or name its client.toml with "
                            "--connection or KSZTAU_CONNECTION",
                            file));
  }
  try {
    return ReadConnection(file);
  } catch (const std::runtime_error& error) {
    throw Error(ExitCode::kBadInput, error.what());
  }
}

}  // namespace

Server::Server(const std::string& connection_file)
    : file_(connection_file.empty() ? (DefaultDataFolder() / kConnectionFileName).string()
                                    : connection_file),
      connection_(Load(file_)) {
  SilenceGrpcLog();
  grpc::ChannelArguments arguments;
  arguments.SetSslTargetNameOverride(connection_.server_name);
  arguments.SetMaxReceiveMessageSize(kMaxMessageBytes);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMs);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // A cluster's http_proxy would capture even localhost.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  grpc::SslCredentialsOptions tls;
  tls.pem_root_certs = connection_.certificate;
  stub_ = v1::KsztauService::NewStub(
      grpc::CreateCustomChannel(connection_.address, grpc::SslCredentials(tls), arguments));
}

void Server::Authorise(grpc::ClientContext& context) const {
  context.AddMetadata(kTokenHeader, kTokenPrefix + connection_.token);
}

void Server::Check(const grpc::Status& status) const {
  const std::string message = status.error_message();
  const auto no_server = [&](std::string_view problem) {
    return Error(ExitCode::kNoServer,
                 fmt::format("the server at {} {}", connection_.address, problem));
  };
  switch (status.error_code()) {
    case grpc::StatusCode::OK:
      return;
    case grpc::StatusCode::UNAUTHENTICATED:
      throw no_server(fmt::format("refused the token in {}; copy its client.toml again", file_));
    case grpc::StatusCode::UNAVAILABLE:
      if (absl::StrContainsIgnoreCase(message, "ssl") ||
          absl::StrContainsIgnoreCase(message, "empty address list")) {
        throw no_server(
            fmt::format("does not match the certificate in {}; copy its client.toml again", file_));
      }
      throw no_server("has stopped or cannot be reached");
    case grpc::StatusCode::CANCELLED:
    case grpc::StatusCode::DEADLINE_EXCEEDED:
      throw no_server("did not answer");
    case grpc::StatusCode::INVALID_ARGUMENT:
    case grpc::StatusCode::NOT_FOUND:
    case grpc::StatusCode::ALREADY_EXISTS:
    case grpc::StatusCode::FAILED_PRECONDITION:
      throw Error(ExitCode::kBadInput, message);
    default:
      throw Error(ExitCode::kFailed, message);
  }
}

}  // namespace ksztau::client
