#pragma once

#include <string>

namespace ksztau::client {

// From now on Ctrl-C and SIGTERM print `message`, remove `partial_file` if there is one, and exit.
void OnInterrupt(const std::string& message, const std::string& partial_file = "");

}  // namespace ksztau::client
