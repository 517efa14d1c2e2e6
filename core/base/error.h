#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace ksztau {

// A request that cannot be met as it was made. The message is one line, written for the user.
class InvalidInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws InvalidInput unless `condition` holds. State the condition positively, so that a NaN
// fails it.
template <typename... Args>
void Require(bool condition, fmt::format_string<Args...> message, Args&&... args) {
  if (!condition) throw InvalidInput(fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace ksztau
