#pragma once

#include <grpcpp/server.h>
#include <grpcpp/support/server_interceptor.h>

#include <memory>
#include <string>
#include <vector>

#include "server/rpc/identity.h"

namespace ksztau::server {

struct Address {
  std::string host;
  int port = 0;

  // From HOST:PORT. Throws InvalidInput.
  static Address Parse(const std::string& text);
  std::string ToString() const;
};

// Serves over TLS, with gRPC's health and reflection services. Any call but a health check is
// refused without the token, before its message is read.
class Listener {
 public:
  using Interceptors =
      std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>>;

  Listener(const Address& address, const Identity& identity, grpc::Service& service,
           Interceptors interceptors);

  // The real one, also when 0 was asked for.
  int port() const { return port_; }
  // For new calls.
  void ReplaceToken(const std::string& token);
  // Calls that are under way get a few seconds to end.
  void Stop();

 private:
  class TokenCheck;

  std::shared_ptr<TokenCheck> token_check_;
  std::unique_ptr<grpc::Server> server_;
  int port_ = 0;
};

}  // namespace ksztau::server
