#pragma once

#include "client/cli/invocation.h"

namespace ksztau::client {

// Shows a job's progress until it ends, and prints its result. Throws Error unless it succeeds.
void Follow(Invocation& invocation, int64_t job_id);

}  // namespace ksztau::client
