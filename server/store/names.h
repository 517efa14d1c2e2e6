#pragma once

#include <absl/strings/ascii.h>

#include <algorithm>
#include <string>

#include "core/base/error.h"

namespace ksztau::server {

inline constexpr size_t kMaxSourceBytes = 1024;

// For a dataset, a model or an alias.
inline void RequireValidName(const std::string& name) {
  constexpr size_t kMaxLength = 64;
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '_' || c == '-';
  };
  Require(!name.empty() && name.size() <= kMaxLength && absl::ascii_isalnum(name.front()) &&
              std::ranges::all_of(name, allowed),
          "a name must be 1 to {} ASCII letters, digits, '.', '_' or '-', and start with a letter "
          "or a digit, unlike {:?}",
          kMaxLength, name);
}

}  // namespace ksztau::server
