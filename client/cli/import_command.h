#pragma once

#include "client/cli/invocation.h"

namespace ksztau::client {

void AddImportCommand(CLI::App& dataset, Invocation& invocation);

}  // namespace ksztau::client
