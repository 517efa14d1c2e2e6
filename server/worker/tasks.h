#pragma once

#include <filesystem>
#include <functional>

#include "server/shared/protocol.pb.h"

namespace ksztau::server {

using Reporter = std::function<void(const worker::Report&)>;

inline worker::Report Done(int64_t items) {
  worker::Report report;
  report.set_items_done(items);
  return report;
}

// Does one task, and writes its one file to `output`.
void RunTask(const worker::Assignment& assignment, const std::filesystem::path& output,
             const Reporter& report);

}  // namespace ksztau::server
