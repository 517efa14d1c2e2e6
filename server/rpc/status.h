#pragma once

#include <grpcpp/support/status.h>

#include <functional>

namespace ksztau::server {

// Runs a handler, and turns what it throws into a status.
grpc::Status Guarded(const std::function<void()>& handler);

}  // namespace ksztau::server
