#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <stdexcept>
#include <string>

namespace ksztau::client {

// These numbers are documented, and scripts rely on them.
enum class ExitCode : uint8_t {
  kSuccess = 0,
  kFailed = 1,      // A job or the server failed.
  kBadInput = 2,    // The command or a file is at fault.
  kNoServer = 3,    // It cannot be reached, or refuses the token.
  kMapRefused = 4,  // A map is unlike the model's training maps.
  kInterrupted = 130,
};

// Ends the command, with one line for the user.
class Error : public std::runtime_error {
 public:
  Error(ExitCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ExitCode code() const { return code_; }

 private:
  ExitCode code_;
};

template <typename... Args>
[[noreturn]] void Reject(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(ExitCode::kBadInput, fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace ksztau::client
