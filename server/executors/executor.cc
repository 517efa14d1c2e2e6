#include "server/executors/executor.h"

#include <algorithm>

#include "core/io/files.h"
#include "server/shared/records.h"

namespace ksztau::server {

Resources Executor::LeastShare(const JobKind& kind, int64_t task) const {
  return {.cores = std::min(kind.Threads(task), context_.machine.cores),
          .gpus = context_.FitsGpu(kind.GpuBytes()) ? 1 : 0};
}

Resources Executor::WithMemory(const JobKind& kind, Resources share) const {
  const auto bytes = [&] { return WorkerBytes(kind, share.cores, context_); };
  while (share.cores > 1 && bytes() > context_.machine.memory_bytes) --share.cores;
  share.memory_bytes = bytes();
  return share;
}

void Executor::Prepare(const AttemptFolder& folder, const worker::Assignment& assignment) {
  std::filesystem::remove_all(folder.root);
  std::filesystem::create_directories(folder.root);
  WriteFile(folder.Assignment(), ToRecord(assignment));
  // A network file system would go on saying that a file is missing, after a node has made it.
  WriteFile(folder.Reports(), "");
  WriteFile(folder.Log(), "");
}

}  // namespace ksztau::server
