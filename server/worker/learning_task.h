#pragma once

#include "core/device/device.h"
#include "server/worker/tasks.h"

namespace ksztau::server {

// A part of a token cache, a sweep's trial, or a model.
void RunLearning(const worker::Assignment& assignment, const Device& device,
                 const std::filesystem::path& output, const Reporter& report);

}  // namespace ksztau::server
