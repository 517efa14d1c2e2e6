#pragma once

#include "client/cli/invocation.h"

namespace ksztau::client {

// Makes `command` submit a job. The spec that it returns lives as long as the command.
v1::JobSpec* SubmitsJob(CLI::App* command, Invocation& invocation);

}  // namespace ksztau::client
