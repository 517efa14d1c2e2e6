#include "server/jobs/scheduler.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "proto/conventions.h"
#include "server/errors.h"
#include "server/store/records.h"

namespace ksztau::server {
namespace {

constexpr std::chrono::milliseconds kPollInterval{20};
constexpr std::chrono::seconds kPauseAfterStoreFailure{2};

void RequireRoom(const char* what, int64_t needed, int64_t available) {
  if (needed <= available) return;
  throw Exhausted(fmt::format("the job needs {} of {}, and the server has {}", FormatBytes(needed),
                              what, FormatBytes(available)));
}

}  // namespace

Scheduler::Scheduler(JobContext context) : context_(std::move(context)) {
  context_.machine.gpus = context_.device.IsGpu() ? 1 : 0;
  std::filesystem::remove_all(context_.folder->Attempts());
  for (const v1::Job& job : context_.store->UnfinishedJobs()) Activate(job);
  thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
}

Submission Scheduler::Submit(v1::JobSpec spec, bool dry_run) {
  // Held throughout, so that two jobs cannot claim one name.
  const std::scoped_lock lock(mutex_);
  Complete(spec, *context_.store);
  const std::unique_ptr<JobKind> kind = KindOf(spec, context_);
  RequireRoom("memory", WorkerBytes(*kind, 1, context_), machine().memory_bytes);
  const Plan plan = kind->MakePlan();
  RequireRoom("disk", plan.disk_bytes, context_.folder->FreeBytes());

  Submission submission;
  submission.estimate.set_memory_bytes(
      WorkerBytes(*kind, std::min(kind->Threads(0), machine().cores), context_));
  submission.estimate.set_disk_bytes(plan.disk_bytes);
  submission.estimate.set_tasks(std::ssize(plan.tasks));
  submission.estimate.set_device((context_.FitsGpu(kind->GpuBytes()) ? device() : Device{}).name);
  if (device().IsGpu()) submission.estimate.set_gpu_memory_bytes(kind->GpuBytes());
  v1::Job& job = submission.job;
  *job.mutable_spec() = std::move(spec);
  job.mutable_progress()->set_total(plan.tasks.back().first_item + plan.tasks.back().items);
  job.mutable_progress()->set_unit(plan.unit);
  if (dry_run) return submission;
  kind->RequireInputs();

  job.set_state(v1::JOB_STATE_QUEUED);
  *job.mutable_created() = Now();
  context_.store->AddJob(job, plan.tasks);
  Activate(job);
  return submission;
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
    JobRun(context_, job).Cancel();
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
  Activate(job);
  return job;
}

void Scheduler::Activate(const v1::Job& job) {
  spdlog::info("job {}: queued {}", job.id(), Title(job.spec()));
  active_.try_emplace(job.id(), context_, job);
  changed_.notify_all();
}

v1::Job Scheduler::Get(int64_t id) { return Await(id, {}); }

v1::Job Scheduler::Await(int64_t id, std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  const bool ended = changed_.wait_for(lock, patience, [&] { return !active_.contains(id); });
  return ended ? context_.store->GetJob(id) : active_.at(id).Snapshot();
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
  Resources free = machine();
  for (auto entry = active_.begin(); entry != active_.end();) {
    JobRun& run = entry->second;
    run.Collect();
    run.Occupy(free);
    if (run.Ended()) {
      entry = active_.erase(entry);
      changed_.notify_all();
    } else {
      ++entry;
    }
  }
  // No job overtakes one that waits, so a large one cannot starve.
  for (auto& [id, run] : active_) {
    if (!run.Launch(free)) break;
  }
}

}  // namespace ksztau::server
