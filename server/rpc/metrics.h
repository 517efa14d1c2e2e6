#pragma once

#include <grpcpp/support/server_interceptor.h>

#include <memory>
#include <string>

#include "server/serving/predictor.h"
#include "server/shared/data_folder.h"
#include "server/store/store.h"

namespace ksztau::server {

// Serves Prometheus metrics over plain HTTP at `address`, for as long as the result lives. The
// result counts the calls of the gRPC server that it is given to. The parts must outlive it.
std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> ServeMetrics(
    const std::string& address, const DataFolder& folder, Store& store, Predictor& predictor);

}  // namespace ksztau::server
