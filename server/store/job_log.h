#pragma once

#include <cstdint>
#include <string>

#include "server/shared/data_folder.h"

namespace ksztau::server {

// Adds one line to the job's own log. If that fails, as on a full disk, the line is lost.
void NoteInJobLog(const DataFolder& folder, int64_t job_id, std::string_view text);

// Also to the server's log.
void LogJobEvent(const DataFolder& folder, int64_t job_id, std::string_view text);

// The last lines, up to a MiB of them.
std::string ReadJobLog(const DataFolder& folder, int64_t job_id);

}  // namespace ksztau::server
