#pragma once

#include <cstdint>

namespace ksztau::server {

struct Resources {
  int cores = 0;
  int64_t memory_bytes = 0;
  int gpus = 0;  // A task has a GPU to itself.

  Resources& operator-=(const Resources& used) {
    cores -= used.cores;
    memory_bytes -= used.memory_bytes;
    gpus -= used.gpus;
    return *this;
  }
};

// The cores that this process may run on, and the machine's memory.
Resources MachineResources();

}  // namespace ksztau::server
