#pragma once

#include <grpcpp/client_context.h>

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "ksztau/v1/service.grpc.pb.h"
#include "proto/connection.h"

namespace ksztau::client {

// The client's end of the API. A call that fails throws Error.
class Server {
 public:
  using Stub = v1::KsztauService::Stub;

  // An empty name means the local server's client.toml.
  explicit Server(const std::string& connection_file);

  template <typename Request, typename Response>
  Response Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                const Request& request) {
    grpc::ClientContext context;
    Authorise(context);
    context.set_deadline(std::chrono::system_clock::now() + kPatience);
    Response response;
    Check(std::invoke(method, *stub_, &context, request, &response));
    return response;
  }

  template <typename Request, typename Response>
  Response AllPages(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*)) {
    constexpr int kPageSize = 100;
    Request request;
    request.set_page_size(kPageSize);
    Response all;
    do {
      const Response page = Call(method, request);
      all.MergeFrom(page);
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
    return all;
  }

  template <typename Request, typename Response, typename Receive>
  void Stream(std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(grpc::ClientContext*,
                                                                            const Request&),
              const Request& request, const Receive& receive) {
    grpc::ClientContext context;
    Authorise(context);
    const auto reader = std::invoke(method, *stub_, &context, request);
    for (Response response; reader->Read(&response);) receive(response);
    Check(reader->Finish());
  }

  // Sends what `next` fills in, until it returns false.
  template <typename Request, typename Response, typename Next>
  Response Send(std::unique_ptr<grpc::ClientWriter<Request>> (Stub::*method)(grpc::ClientContext*,
                                                                             Response*),
                const Next& next) {
    grpc::ClientContext context;
    Authorise(context);
    Response response;
    const auto writer = std::invoke(method, *stub_, &context, &response);
    try {
      for (Request request; next(request) && writer->Write(request);) request.Clear();
    } catch (...) {
      context.TryCancel();
      writer->Finish();
      throw;
    }
    writer->WritesDone();
    Check(writer->Finish());
    return response;
  }

 private:
  static constexpr std::chrono::minutes kPatience{5};

  void Authorise(grpc::ClientContext& context) const;
  void Check(const grpc::Status& status) const;

  std::string file_;
  Connection connection_;
  std::unique_ptr<Stub> stub_;
};

}  // namespace ksztau::client
