#pragma once

#include <utf8_validity.h>

#include <CLI/CLI.hpp>
#include <functional>
#include <string>

#include "client/error.h"

namespace ksztau::client {

using Text = const std::string&;

// An option or a positional argument, whose text goes to `take`. Not for paths: it insists on
// UTF-8, as the API does.
inline CLI::Option* AddOption(CLI::App* command, const std::string& name,
                              const std::string& placeholder, const std::string& help,
                              const std::function<void(const std::string&)>& take) {
  const auto checked = [name, take](const std::string& text) {
    if (!utf8_range::IsStructurallyValid(text)) Reject("{} is not valid UTF-8: {:?}", name, text);
    take(text);
  };
  return command->add_option_function<std::string>(name, checked, help)->type_name(placeholder);
}

}  // namespace ksztau::client
