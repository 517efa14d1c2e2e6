#pragma once

#include <cstdint>

namespace ksztau::server {

struct Resources {
  int cores = 0;
  int64_t memory_bytes = 0;
};

// The cores that this process may run on, and the machine's memory.
Resources MachineResources();

}  // namespace ksztau::server
