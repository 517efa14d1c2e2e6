#pragma once

#include "client/cli/invocation.h"

namespace ksztau::client {

// Adds --edges, which asks for band powers in `request`.
void AddEdgesOption(CLI::App* command, v1::ReadDatasetRequest* request);

void AddBandsCommand(CLI::App& dataset, Invocation& invocation);

}  // namespace ksztau::client
