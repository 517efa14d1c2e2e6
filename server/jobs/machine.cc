#include "server/jobs/machine.h"

#include <absl/strings/str_split.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <vector>

#include "core/base/numeric.h"

namespace ksztau::server {
namespace {

namespace fs = std::filesystem;

// A file that is absent, or says "max" or -1, sets no limit.
void ApplyLimitsOf(const fs::path& group, Resources& resources) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    int64_t bytes = 0;
    std::ifstream(group / name) >> bytes;
    if (bytes > 0) resources.memory_bytes = std::min(resources.memory_bytes, bytes);
  }
  int64_t quota = 0;
  int64_t period = 0;
  std::ifstream(group / "cpu.max") >> quota >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> quota;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  if (quota > 0 && period > 0) {
    resources.cores = static_cast<int>(std::min<int64_t>(resources.cores, CeilDiv(quota, period)));
  }
}

}  // namespace

void ApplyCgroupLimits(const fs::path& membership, const fs::path& mount, Resources& resources) {
  std::ifstream lines(membership);
  for (std::string line; std::getline(lines, line);) {
    // ID:CONTROLLERS:PATH. Version 1 mounts each set of controllers under its name.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    fs::path group = mount / fields.at(1);
    // A container sees its own group here, whatever the path says.
    ApplyLimitsOf(group, resources);
    for (const fs::path& step : fs::path(fields.at(2)).relative_path())
      ApplyLimitsOf(group /= step, resources);
  }
}

Resources MachineResources() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  Resources resources{.cores = CPU_COUNT(&allowed),
                      .memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE)};
  ApplyCgroupLimits("/proc/self/cgroup", "/sys/fs/cgroup", resources);
  return resources;
}

}  // namespace ksztau::server
