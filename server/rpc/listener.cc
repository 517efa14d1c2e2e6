#include "server/rpc/listener.h"

#include <absl/strings/numbers.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/auth_metadata_processor.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>
#include <openssl/crypto.h>

#include <mutex>

#include "core/base/error.h"
#include "proto/connection.h"

namespace ksztau::server {
namespace {

constexpr std::chrono::seconds kShutdownPatience{5};
// Each call under way has a thread, watching a job included.
constexpr int kMaxThreads = 1024;

}  // namespace

class Listener::TokenCheck : public grpc::AuthMetadataProcessor {
 public:
  void Expect(const std::string& token) {
    const std::scoped_lock lock(mutex_);
    expected_ = kTokenPrefix + token;
  }

  bool IsBlocking() const override { return false; }

  grpc::Status Process(const InputMetadata& headers, grpc::AuthContext* /*context*/,
                       OutputMetadata* /*consumed*/, OutputMetadata* /*response*/) override {
    const auto path = headers.find(":path");
    if (path != headers.end() && (path->second == "/grpc.health.v1.Health/Check" ||
                                  path->second == "/grpc.health.v1.Health/Watch")) {
      return grpc::Status::OK;
    }
    const auto given = headers.find(kTokenHeader);
    const std::scoped_lock lock(mutex_);
    if (given != headers.end() && given->second.size() == expected_.size() &&
        CRYPTO_memcmp(given->second.data(), expected_.data(), expected_.size()) == 0) {
      return grpc::Status::OK;
    }
    return {grpc::StatusCode::UNAUTHENTICATED, "the token is missing or wrong"};
  }

 private:
  std::mutex mutex_;
  std::string expected_;
};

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

Listener::Listener(const Address& address, const Identity& identity, grpc::Service& service,
                   Interceptors interceptors)
    : token_check_(std::make_shared<TokenCheck>()) {
  ReplaceToken(identity.token);
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({identity.private_key, identity.certificate});
  const std::shared_ptr<grpc::ServerCredentials> credentials = grpc::SslServerCredentials(tls);
  credentials->SetAuthMetadataProcessor(token_check_);

  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.AddListeningPort(address.ToString(), credentials, &port_);
  // Otherwise a second server would silently share the port.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // By default gRPC drops a client that pings a silent stream more than once in five minutes.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kKeepaliveMs / 4);
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxThreads));
  builder.experimental().SetInterceptorCreators(std::move(interceptors));
  builder.RegisterService(&service);
  server_ = builder.BuildAndStart();
  if (!server_) {
    throw std::runtime_error(
        fmt::format("cannot listen on {}: the port may be in use, or the host not this machine; "
                    "pass another with --listen",
                    address.ToString()));
  }
  server_->GetHealthCheckService()->SetServingStatus("ksztau.v1.KsztauService", true);
}

void Listener::ReplaceToken(const std::string& token) { token_check_->Expect(token); }

void Listener::Stop() {
  server_->GetHealthCheckService()->Shutdown();
  server_->Shutdown(std::chrono::system_clock::now() + kShutdownPatience);
}

}  // namespace ksztau::server
