#pragma once

#include <grpcpp/server.h>

#include <memory>
#include <string>

#include "server/rpc/identity.h"

namespace ksztau::server {

struct Address {
  std::string host;
  int port = 0;

  // From HOST:PORT. Throws InvalidInput.
  static Address Parse(const std::string& text);
  std::string ToString() const;
};

struct Listener {
  std::unique_ptr<grpc::Server> server;
  int port = 0;  // The real one, also when 0 was asked for.
};

// Serves over TLS. A call without the token is refused before its message is read.
Listener Listen(const Address& address, const Identity& identity, grpc::Service& service);

}  // namespace ksztau::server
