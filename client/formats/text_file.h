#pragma once

#include <string>

namespace ksztau::client {

// A user's text file of up to 16 MiB, without what editors add: a byte order mark, other line ends,
// no-break spaces and typographic minus signs. Throws Error.
std::string ReadText(const std::string& path);

}  // namespace ksztau::client
