#pragma once

#include "client/cli/session.h"

namespace ksztau::client {

// Makes `command` submit a job. The spec that it returns lives as long as the command.
v1::JobSpec* SubmitsJob(CLI::App* command, Session& session);

}  // namespace ksztau::client
