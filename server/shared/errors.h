#pragma once

#include <stdexcept>

namespace ksztau::server {

// With core's InvalidInput, these are the failures that are not the server's fault. Each message is
// one line for the user, and rpc/status.cc gives each its gRPC code.

class NotFound : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class AlreadyExists : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The request is sound, but something is not in the state that it needs.
class WrongState : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The client has cancelled the call, or its deadline has passed.
class Abandoned : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Not enough memory, disk or room in a queue.
class Exhausted : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace ksztau::server
