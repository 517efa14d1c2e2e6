#include "server/jobs/machine.h"

#include <sched.h>
#include <unistd.h>

namespace ksztau::server {

Resources MachineResources() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  return {.cores = CPU_COUNT(&allowed),
          .memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE)};
}

}  // namespace ksztau::server
