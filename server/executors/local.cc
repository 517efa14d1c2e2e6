#include "server/executors/local.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>

#include "core/io/files.h"
#include "server/executors/child_process.h"

namespace ksztau::server {

class LocalExecutor::Child final : public Worker {
 public:
  Child(LocalExecutor& executor, const worker::Assignment& assignment, Resources share)
      : free_(&executor.free_),
        share_(share),
        scratch_{.root =
                     executor.context().folder->Attempt(assignment.job_id(), assignment.task())} {
    Prepare(scratch_, assignment);
    const Descriptor log(scratch_.Log(), O_WRONLY | O_APPEND);
    process_ = std::make_unique<ChildProcess>(
        std::vector<std::string>{executor.context().worker_program, scratch_.root,
                                 std::to_string(getpid())},
        log.get(), log.get());
    *free_ -= share_;
  }

  ~Child() override {
    process_.reset();
    std::error_code cleared_at_next_start;
    std::filesystem::remove_all(scratch_.root, cleared_at_next_start);
    *free_ += share_;
  }

  const AttemptFolder& folder() const override { return scratch_; }

  std::optional<WorkerExit> Poll() override {
    return process_->Poll().transform([](int status) {
      return WorkerExit{
          .could_not_write = WIFEXITED(status) && WEXITSTATUS(status) == kWorkerCannotWrite,
          .description = DescribeExit(status)};
    });
  }

 private:
  Resources* free_;
  Resources share_;
  AttemptFolder scratch_;
  std::unique_ptr<ChildProcess> process_;
};

LocalExecutor::LocalExecutor(const JobContext& context)
    : Executor(context), free_(context.machine) {
  free_.gpus = context.device.IsGpu() ? 1 : 0;
  std::filesystem::remove_all(context.folder->Attempts());
}

std::optional<Offer> LocalExecutor::OfferFor(const JobKind& kind, int64_t task,
                                             int64_t ready) const {
  Resources share = LeastShare(kind, task);
  if (share.cores > free_.cores || share.gpus > free_.gpus) return {};
  if (kind.TakesSpareCores()) {
    // Cores that no other task could use, for want of tasks or of memory, go to this one.
    const int64_t side_by_side =
        std::clamp<int64_t>(free_.memory_bytes / WorkerBytes(kind, 1, context()), 1, ready);
    share.cores = std::max(share.cores, static_cast<int>(free_.cores / side_by_side));
  }
  share = WithMemory(kind, share);
  if (share.memory_bytes > free_.memory_bytes) return {};
  return Offer{.share = share};
}

std::vector<std::unique_ptr<Worker>> LocalExecutor::Start(
    std::span<const worker::Assignment> assignments, Resources share) {
  std::vector<std::unique_ptr<Worker>> workers;
  for (const worker::Assignment& assignment : assignments) {
    workers.push_back(std::make_unique<Child>(*this, assignment, share));
  }
  return workers;
}

}  // namespace ksztau::server
