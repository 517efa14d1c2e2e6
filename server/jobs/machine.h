#pragma once

#include <cstdint>
#include <filesystem>

namespace ksztau::server {

struct Resources {
  int cores = 0;
  int64_t memory_bytes = 0;
  int gpus = 0;  // A task has a GPU to itself.

  Resources& operator+=(const Resources& freed) {
    cores += freed.cores;
    memory_bytes += freed.memory_bytes;
    gpus += freed.gpus;
    return *this;
  }
  Resources& operator-=(const Resources& used) {
    cores -= used.cores;
    memory_bytes -= used.memory_bytes;
    gpus -= used.gpus;
    return *this;
  }
};

// The cores and memory that this process may use.
Resources MachineResources();

// Lowers `resources` to the limits of the control groups, of either version, that are listed in
// `membership` as in /proc/self/cgroup, and to those of their ancestors.
void ApplyCgroupLimits(const std::filesystem::path& membership, const std::filesystem::path& mount,
                       Resources& resources);

}  // namespace ksztau::server
