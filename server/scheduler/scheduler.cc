#include "server/scheduler/scheduler.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "proto/conventions.h"
#include "server/shared/errors.h"
#include "server/shared/records.h"
#include "server/store/job_log.h"

namespace ksztau::server {
namespace {

constexpr std::chrono::milliseconds kPollInterval{20};
constexpr std::chrono::seconds kPauseAfterStoreFailure{2};

constexpr int kMaxPriority = 100;
constexpr size_t kMaxRequestIdBytes = 200;
constexpr size_t kMaxUnfinishedJobs = 10'000;

v1::Estimate EstimateOf(const JobKind& kind, const Plan& plan, const JobContext& context) {
  v1::Estimate estimate;
  estimate.set_memory_bytes(
      WorkerBytes(kind, std::min(kind.Threads(0), context.machine.cores), context));
  estimate.set_disk_bytes(plan.disk_bytes);
  estimate.set_tasks(std::ssize(plan.tasks));
  estimate.set_device((context.FitsGpu(kind.GpuBytes()) ? context.device : Device{}).name);
  if (context.device.IsGpu()) estimate.set_gpu_memory_bytes(kind.GpuBytes());
  return estimate;
}

}  // namespace

Scheduler::Scheduler(const JobContext& context, SlurmSettings slurm)
    : local_(context), slurm_(context, std::move(slurm)) {
  for (const v1::Job& job : context_.store->UnfinishedJobs())
    Activate(job, "after a restart, queued");
  slurm_.Open();
  thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
}

Scheduler::~Scheduler() {
  thread_ = {};
  slurm_.Close();
}

Executor& Scheduler::ExecutorOf(const v1::Job& job) {
  if (job.executor() == v1::EXECUTOR_SLURM) return slurm_;
  return local_;
}

v1::SubmitJobResponse Scheduler::Submit(const v1::SubmitJobRequest& request) {
  Require(request.priority() >= -kMaxPriority && request.priority() <= kMaxPriority,
          "the priority must be from -{0} to {0}, not {1}", kMaxPriority, request.priority());
  Require(request.request_id().size() <= kMaxRequestIdBytes,
          "a request id may have at most {} bytes", kMaxRequestIdBytes);
  Require(v1::Executor_IsValid(request.executor()), "this server has no such executor");
  const Request as_sent{.id = request.request_id(), .spec = request.spec()};
  v1::SubmitJobResponse response;
  v1::Job& job = *response.mutable_job();
  // Held throughout, so that two jobs cannot claim one name.
  const std::scoped_lock lock(mutex_);
  if (const std::optional<int64_t> id = context_.store->JobOf(as_sent); id && !request.dry_run()) {
    job = Current(*id);
    return response;
  }
  if (active_.size() >= kMaxUnfinishedJobs) {
    throw Exhausted(fmt::format("{} jobs are unfinished, which is the limit", active_.size()));
  }
  job.set_executor(request.executor() == v1::EXECUTOR_UNSPECIFIED ? v1::EXECUTOR_LOCAL
                                                                  : request.executor());
  ExecutorOf(job).RequireAvailable();
  const JobContext& context = ExecutorOf(job).context();
  Complete(*job.mutable_spec() = request.spec(), *context_.store);
  const std::unique_ptr<JobKind> kind = KindOf(job.spec(), context);
  if (const int64_t needed = WorkerBytes(*kind, 1, context);
      needed > context.machine.memory_bytes) {
    throw Exhausted(fmt::format("the job needs {} of memory, and {} has {}", FormatBytes(needed),
                                context.has_many_machines ? "a Slurm task" : "the server",
                                FormatBytes(context.machine.memory_bytes)));
  }
  const Plan plan = kind->MakePlan();
  RequireUnclaimedDisk(plan.disk_bytes);
  *response.mutable_estimate() = EstimateOf(*kind, plan, context);
  for (const Task& task : plan.tasks)
    job.mutable_progress()->set_total(task.first_item + task.items);
  job.mutable_progress()->set_unit(plan.unit);
  if (request.dry_run()) return response;
  kind->RequireInputs();

  job.set_state(v1::JOB_STATE_QUEUED);
  job.set_priority(request.priority());
  *job.mutable_created() = Now();
  context_.store->AddJob(job, plan.tasks, as_sent);
  Activate(job, "queued");
  return response;
}

void Scheduler::RequireDisk(int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  RequireUnclaimedDisk(bytes);
}

void Scheduler::RequireUnclaimedDisk(int64_t bytes) const {
  int64_t claimed = 0;
  for (const auto& [id, run] : active_) claimed += run.DiskStillNeeded();
  const int64_t free = context_.folder->FreeBytes();
  if (bytes == 0 || bytes <= free - claimed) return;
  throw Exhausted(fmt::format(
      "the job needs {} of disk, and the server has {}{}", FormatBytes(bytes), FormatBytes(free),
      claimed == 0 ? "" : ", of which unfinished jobs will take " + FormatBytes(claimed)));
}

v1::Job Scheduler::Cancel(int64_t id) {
  const std::scoped_lock lock(mutex_);
  const v1::Job job = context_.store->GetJob(id);
  if (job.state() == v1::JOB_STATE_SUCCEEDED) {
    throw WrongState(fmt::format("job {} has already succeeded", id));
  }
  if (const auto found = active_.find(id); found != active_.end()) {
    found->second.Cancel();
    active_.erase(found);
    changed_.notify_all();
  } else if (job.state() == v1::JOB_STATE_FAILED) {
    JobRun(ExecutorOf(job), job).Cancel();
  }
  return context_.store->GetJob(id);
}

v1::Job Scheduler::Retry(int64_t id) {
  const std::scoped_lock lock(mutex_);
  v1::Job job = context_.store->GetJob(id);
  if (job.state() != v1::JOB_STATE_FAILED) {
    throw WrongState(fmt::format("only a failed job can be retried, and the state of job {} is {}",
                                 id, ShortName(job.state())));
  }
  // Its dataset's name may have been taken since.
  Complete(*job.mutable_spec(), *context_.store);
  job = context_.store->RequeueJob(id);
  Activate(job, "for a retry, queued");
  return job;
}

void Scheduler::Activate(const v1::Job& job, const char* how) {
  LogJobEvent(*context_.folder, job.id(), fmt::format("{} {}", how, Title(job.spec())));
  active_.try_emplace(job.id(), ExecutorOf(job), job);
  changed_.notify_all();
}

v1::Job Scheduler::Current(int64_t id) const {
  const auto found = active_.find(id);
  return found == active_.end() ? context_.store->GetJob(id) : found->second.Snapshot();
}

v1::Job Scheduler::Get(int64_t id) { return Await(id, {}); }

v1::Job Scheduler::Await(int64_t id, std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience, [&] { return !active_.contains(id); });
  return Current(id);
}

std::vector<v1::Job> Scheduler::List(int limit, int64_t before_id) {
  const std::scoped_lock lock(mutex_);
  std::vector<v1::Job> jobs = context_.store->ListJobs(limit, before_id);
  for (v1::Job& job : jobs) {
    if (const auto found = active_.find(job.id()); found != active_.end()) {
      job = found->second.Snapshot();
    }
  }
  return jobs;
}

void Scheduler::Run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return !active_.empty(); }) && !stop.stop_requested()) {
    std::chrono::milliseconds pause = kPollInterval;
    try {
      Step();
    } catch (const std::exception& error) {
      spdlog::error("cannot store the end of a job, and will try again: {}", error.what());
      pause = kPauseAfterStoreFailure;
    }
    changed_.wait_for(lock, stop, pause, [] { return false; });
  }
}

void Scheduler::Step() {
  for (auto entry = active_.begin(); entry != active_.end();) {
    JobRun& run = entry->second;
    run.Collect();
    if (run.Ended()) {
      entry = active_.erase(entry);
      changed_.notify_all();
    } else {
      ++entry;
    }
  }
  std::vector<JobRun*> queue;
  queue.reserve(active_.size());
  for (auto& [id, run] : active_) queue.push_back(&run);
  std::ranges::stable_sort(queue, std::greater(), &JobRun::priority);
  // No job overtakes one that waits for the same executor, so a large one cannot starve.
  std::set<const Executor*> full;
  for (JobRun* run : queue) {
    if (!full.contains(&run->executor()) && !run->Launch()) full.insert(&run->executor());
  }
}

}  // namespace ksztau::server
