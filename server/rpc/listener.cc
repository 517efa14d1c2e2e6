#include "server/rpc/listener.h"

#include <absl/strings/numbers.h>
#include <grpcpp/security/auth_metadata_processor.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>
#include <openssl/crypto.h>

#include "core/base/error.h"
#include "proto/connection.h"

namespace ksztau::server {
namespace {

class TokenCheck : public grpc::AuthMetadataProcessor {
 public:
  explicit TokenCheck(const std::string& token) : expected_(kTokenPrefix + token) {}

  bool IsBlocking() const override { return false; }

  grpc::Status Process(const InputMetadata& headers, grpc::AuthContext* /*context*/,
                       OutputMetadata* /*consumed*/, OutputMetadata* /*response*/) override {
    const auto given = headers.find(kTokenHeader);
    if (given != headers.end() && given->second.size() == expected_.size() &&
        CRYPTO_memcmp(given->second.data(), expected_.data(), expected_.size()) == 0) {
      return grpc::Status::OK;
    }
    return {grpc::StatusCode::UNAUTHENTICATED, "the token is missing or wrong"};
  }

 private:
  std::string expected_;
};

}  // namespace

Address Address::Parse(const std::string& text) {
  constexpr int kMaxPort = 65535;
  const size_t colon = text.rfind(':');
  Address address{.host = text.substr(0, colon)};
  Require(colon != std::string::npos && colon > 0 &&
              absl::SimpleAtoi(text.substr(colon + 1), &address.port) && address.port >= 0 &&
              address.port <= kMaxPort,
          "an address must be HOST:PORT, not {:?}", text);
  return address;
}

std::string Address::ToString() const { return fmt::format("{}:{}", host, port); }

Listener Listen(const Address& address, const Identity& identity, grpc::Service& service) {
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({identity.private_key, identity.certificate});
  const std::shared_ptr<grpc::ServerCredentials> credentials = grpc::SslServerCredentials(tls);
  credentials->SetAuthMetadataProcessor(std::make_shared<TokenCheck>(identity.token));

  Listener listener;
  grpc::ServerBuilder builder;
  builder.AddListeningPort(address.ToString(), credentials, &listener.port);
  // Otherwise a second server would silently share the port.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // By default gRPC drops a client that pings a silent stream more than once in five minutes.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kKeepaliveMs / 4);
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  builder.RegisterService(&service);
  listener.server = builder.BuildAndStart();
  if (!listener.server) {
    throw std::runtime_error(
        fmt::format("cannot listen on {}: the port may be in use, or the host not this machine; "
                    "pass another with --listen",
                    address.ToString()));
  }
  return listener;
}

}  // namespace ksztau::server
