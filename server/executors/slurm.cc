#include "server/executors/slurm.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/io/files.h"
#include "server/shared/errors.h"
#include "server/shared/records.h"

namespace ksztau::server {
namespace {

namespace fs = std::filesystem;
using std::chrono::milliseconds;

constexpr int kMaxRefusals = 3;
// Without a setting, Slurm is the judge of what its nodes can hold.
constexpr int64_t kAnyMemory = int64_t{1} << 42;
// A shared file system is asked about a hundred elements a second at most.
constexpr milliseconds kPausePerElement{10};
constexpr milliseconds kLeastPause{100};

JobContext OnNodes(JobContext context, const SlurmSettings& settings) {
  context.machine = {
      .cores = settings.cores,
      .memory_bytes = settings.memory_bytes > 0 ? settings.memory_bytes : kAnyMemory};
  context.has_many_machines = true;
  // Slurm shows a task no GPU but its own.
  context.device = settings.gpus.empty() ? Device{}
                                         : Device{.gpu_index = 0,
                                                  .name = "GPU of a Slurm node",
                                                  .memory_bytes = settings.gpu_memory_bytes};
  return context;
}

SlurmSettings WithWorker(SlurmSettings settings, const JobContext& local) {
  settings.worker = settings.worker.empty() ? local.worker_program : fs::absolute(settings.worker);
  return settings;
}

class Element final : public Worker {
 public:
  Element(SlurmQueue& queue, SlurmQueue::Key key)
      : queue_(&queue), key_(std::move(key)), folder_(queue.FolderOf(key_)) {}
  ~Element() override { queue_->Release(key_, will_end_); }

  const AttemptFolder& folder() const override { return folder_; }

  bool TakeTurn() override {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_turn_) return false;
    next_turn_ = now + std::max(kLeastPause, kPausePerElement * queue_->held());
    return true;
  }

  std::optional<WorkerExit> Poll() override {
    const SlurmQueue::Sighting seen = queue_->Look(key_);
    if (!seen.missing && !(seen.element && seen.element->HasEnded())) return {};
    will_end_ = !seen.missing;
    if (seen.element) return ExitIn(seen.element->state);
    if (seen.accepted) return ExitIn("");
    if (seen.refusals >= kMaxRefusals) throw std::runtime_error(seen.refusal);
    return WorkerExit{.blameless = true, .description = ""};
  }

  void MarkEnding() override { will_end_ = true; }

  std::string Delay() const override {
    const SlurmQueue::Sighting seen = queue_->Look(key_);
    if (!seen.outage.empty()) return "Slurm does not answer: " + seen.outage;
    if (!seen.element) return "submitting to Slurm";
    const auto& [state, reason] = *seen.element;
    if (state == "RUNNING" || state == "COMPLETING" || seen.element->HasEnded()) return "";
    if (state != "PENDING") return "in Slurm's state " + state;
    return "waiting in Slurm's queue" + (reason == "None" ? "" : " (" + reason + ")");
  }

 private:
  // The state is empty if Slurm has forgotten it.
  WorkerExit ExitIn(const std::string& state) const {
    const bool may_have_timed_out = state == "TIMEOUT" || state.empty();
    WorkerExit exit{.blameless = state == "PREEMPTED" || (may_have_timed_out && SavedProgress()),
                    .description = state.empty() ? "left Slurm's queue unfinished"
                                                 : "ended in Slurm's state " + state};
    if (state == "TIMEOUT") exit.description += " (see --slurm-time)";
    if (state == "OUT_OF_MEMORY") exit.description += " (see --slurm-memory-gib)";
    if (state == "FAILED" && ReadFile(folder_.Reports()).empty() &&
        ReadFile(folder_.Log()).empty()) {
      exit.description += " before it began (do the nodes see the data folder?)";
    }
    return exit;
  }

  // Training that is longer than the time limit ends all the same, if each turn takes it further.
  bool SavedProgress() const {
    worker::Assignment assignment;
    ParsePartOfRecord(ReadFile(folder_.Assignment()), assignment);
    std::error_code none;
    return fs::last_write_time(assignment.checkpoint(), none) >
           fs::last_write_time(folder_.Assignment());
  }

  SlurmQueue* queue_;
  SlurmQueue::Key key_;
  AttemptFolder folder_;
  std::chrono::steady_clock::time_point next_turn_;
  bool will_end_ = false;
};

}  // namespace

SlurmExecutor::SlurmExecutor(const JobContext& local, SlurmSettings settings)
    : Executor(OnNodes(local, settings)),
      settings_(WithWorker(std::move(settings), local)),
      queue_(*local.folder, settings_, [local](int64_t job_id) {
        // A worker may have written a checkpoint between the cancel and its own end.
        if (job_id <= local.store->LastJobId() &&
            local.store->GetJob(job_id).state() == v1::JOB_STATE_CANCELLED) {
          local.folder->RemoveResult(job_id);
        }
      }) {}

void SlurmExecutor::RequireAvailable() const {
  if (!slurm::IsInstalled())
    throw WrongState("the server cannot use Slurm: there is no sbatch on its PATH");
}

std::optional<Offer> SlurmExecutor::OfferFor(const JobKind& kind, int64_t task,
                                             int64_t ready) const {
  const int64_t room = settings_.max_tasks - queue_.held();
  // Few large arrays are kinder to Slurm than one for each place that comes free.
  if (room < std::min(ready, (settings_.max_tasks + 1) / 2)) return {};
  Resources share = WithMemory(kind, LeastShare(kind, task));
  // Slurm kills a task that passes its request, so the estimate gets a margin.
  share.memory_bytes = settings_.memory_bytes > 0
                           ? settings_.memory_bytes
                           : share.memory_bytes + share.memory_bytes / 4 + (int64_t{1} << 29);
  return Offer{.share = share, .tasks = std::min(ready, room)};
}

std::vector<std::unique_ptr<Worker>> SlurmExecutor::Start(
    std::span<const worker::Assignment> assignments, Resources share) {
  std::vector<int64_t> tasks;
  for (const worker::Assignment& assignment : assignments) tasks.push_back(assignment.task());
  const auto prepare = [&](size_t index, const AttemptFolder& folder) {
    Prepare(folder, assignments[index]);
  };
  std::vector<std::unique_ptr<Worker>> workers;
  for (SlurmQueue::Key& key : queue_.Add(assignments.front().job_id(), tasks, share, prepare)) {
    workers.push_back(std::make_unique<Element>(queue_, std::move(key)));
  }
  return workers;
}

std::map<int64_t, std::unique_ptr<Worker>> SlurmExecutor::Find(int64_t job_id) {
  std::map<int64_t, std::unique_ptr<Worker>> workers;
  for (auto& [task, key] : queue_.Adopt(job_id)) {
    workers[task] = std::make_unique<Element>(queue_, std::move(key));
  }
  return workers;
}

}  // namespace ksztau::server
