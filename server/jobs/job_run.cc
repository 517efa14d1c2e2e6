#include "server/jobs/job_run.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/io/files.h"
#include "proto/conventions.h"
#include "server/jobs/job_log.h"
#include "server/store/records.h"

namespace ksztau::server {
namespace {

constexpr int kMaxCrashes = 3;
// Of what a worker printed.
constexpr size_t kBytesInError = 400;
constexpr size_t kBytesInLog = 8000;

}  // namespace

JobRun::JobRun(const JobContext& context, v1::Job job) : context_(&context), job_(std::move(job)) {
  try {
    Load();
  } catch (const std::exception& error) {
    Fail(error.what());
  }
}

void JobRun::Load() {
  kind_ = KindOf(job_.spec(), *context_);
  for (const Task& task : context_->store->Tasks(job_.id())) {
    ++task_count_;
    if (task.accepted) {
      accepted_items_ += task.items;
    } else {
      waiting_.push_back(task);
    }
  }
  last_mark_.items = accepted_items_;
  disk_bytes_ = kind_->MakePlan().disk_bytes;
  // The job may have been submitted on a larger machine.
  if (WorkerBytes(*kind_, 1, *context_) > context_->machine.memory_bytes) {
    Fail("it needs more memory than the server has");
  }
}

std::optional<Resources> JobRun::ShareOf(const Resources& free) const {
  const Resources& machine = context_->machine;
  Resources share{.cores = std::min(kind_->Threads(waiting_.front().number), machine.cores),
                  .gpus = context_->FitsGpu(kind_->GpuBytes()) ? 1 : 0};
  if (share.cores > free.cores || share.gpus > free.gpus) return {};
  if (kind_->TakesSpareCores()) {
    // Cores that no other task could use, for want of tasks or of memory, go to this one.
    const int64_t side_by_side = std::clamp<int64_t>(
        free.memory_bytes / WorkerBytes(*kind_, 1, *context_), 1, std::ssize(waiting_));
    share.cores = std::max(share.cores, static_cast<int>(free.cores / side_by_side));
  }
  while (share.cores > 1 && WorkerBytes(*kind_, share.cores, *context_) > machine.memory_bytes)
    --share.cores;
  share.memory_bytes = WorkerBytes(*kind_, share.cores, *context_);
  if (share.memory_bytes > free.memory_bytes) return {};
  return share;
}

bool JobRun::Launch(Resources& free) {
  try {
    while (!waiting_.empty()) {
      const int stage = kind_->Stage(waiting_.front().number);
      if (!running_.empty() && kind_->Stage(running_.front().task.number) < stage) return false;
      const std::optional<Resources> share = ShareOf(free);
      if (!share) return false;
      Start(waiting_.front(), *share);
      waiting_.pop_front();
      free -= *share;
    }
  } catch (const std::exception& error) {
    Fail(error.what());
  }
  return true;
}

void JobRun::MarkRunning() {
  job_.set_state(v1::JOB_STATE_RUNNING);
  *job_.mutable_started() = Now();
  context_->store->UpdateJob(job_);
}

void JobRun::Start(const Task& task, Resources share) {
  if (job_.state() == v1::JOB_STATE_QUEUED) MarkRunning();
  if (!first_mark_ && task.items > 0) {
    first_mark_ = last_mark_ = {.time = Clock::now(), .items = accepted_items_};
  }
  worker::Assignment assignment;
  *assignment.mutable_job() = job_.spec();
  assignment.set_first_item(task.first_item);
  assignment.set_items(task.items);
  assignment.set_threads(share.cores);
  assignment.set_device((share.gpus > 0 ? context_->device : Device{}).Request());
  assignment.set_data_folder(context_->folder->root().string());
  assignment.set_job_id(job_.id());
  kind_->AddInputs(task.number, assignment);
  const AttemptFolder folder{.root = context_->folder->Attempt(job_.id(), task.number)};
  running_.push_back(
      {.task = task,
       .share = share,
       .attempt = std::make_unique<Attempt>(context_->worker_program, folder, assignment)});
  Note(fmt::format("task {} of {} starts on {}, with {} thread{}", task.number + 1, task_count_,
                   assignment.device(), share.cores, share.cores == 1 ? "" : "s"));
}

void JobRun::Note(std::string_view text) const { NoteInJobLog(*context_->folder, job_.id(), text); }

void JobRun::Collect() {
  try {
    running_.remove_if([this](Running& running) { return Poll(running); });
    int64_t items = accepted_items_;
    for (const Running& running : running_) {
      items += std::min(running.attempt->items_done(), running.task.items);
    }
    if (items != last_mark_.items) last_mark_ = {.time = Clock::now(), .items = items};
    if (!failure_ && waiting_.empty() && running_.empty()) {
      if (job_.state() == v1::JOB_STATE_QUEUED) MarkRunning();  // A retry with only this step left.
      const v1::JobResult result = kind_->Finish(job_.id(), task_count_);
      End(v1::JOB_STATE_SUCCEEDED, &result);
    }
  } catch (const std::exception& error) {
    Fail(error.what());
  }
  if (failure_) {
    const SpareSpace spare(*context_->folder);
    End(v1::JOB_STATE_FAILED);
  }
}

bool JobRun::Poll(Running& running) {
  Attempt& attempt = *running.attempt;
  const std::optional<WorkerExit> exit = attempt.Poll();
  const std::vector<v1::Epoch> epochs = attempt.TakeEpochs();
  if (!epochs.empty()) context_->store->AddEpochs(job_.id(), epochs);
  if (!exit) return false;
  if (const std::string printed = attempt.LogTail(kBytesInLog); !printed.empty()) {
    Note(fmt::format("task {} printed {}", running.task.number + 1, printed));
  }
  if (const std::optional<std::string>& error = attempt.error()) throw std::runtime_error(*error);
  if (exit->could_not_write) throw std::runtime_error("the server's disk is full");
  if (!exit->succeeded) {
    NoteCrash(running.task, *exit, attempt);
    return true;
  }
  // The file is in place before the database says so. A crash in between only repeats the task.
  kind_->Check(running.task, attempt.Output());
  Publish(attempt.Output(), kind_->Destination(job_.id(), running.task.number));
  running.task.accepted = true;
  context_->store->UpdateTask(job_.id(), running.task);
  accepted_items_ += running.task.items;
  Note(fmt::format("task {} is done", running.task.number + 1));
  return true;
}

void JobRun::NoteCrash(Task task, const WorkerExit& exit, const Attempt& attempt) {
  const std::string tail = attempt.LogTail(kBytesInError);
  const std::string what = exit.description + (tail.empty() ? "" : " after printing " + tail);
  if (++task.crashes >= kMaxCrashes) {
    throw std::runtime_error(
        fmt::format("a task crashed {} times; its last worker {}", task.crashes, what));
  }
  LogJobEvent(*context_->folder, job_.id(),
              fmt::format("the worker of task {} {}; trying again", task.number + 1, what));
  context_->store->UpdateTask(job_.id(), task);
  waiting_.push_front(task);
}

void JobRun::Fail(std::string error) {
  failure_ = std::move(error);
  waiting_.clear();
  running_.clear();
}

void JobRun::Cancel() {
  const SpareSpace spare(*context_->folder);
  End(v1::JOB_STATE_CANCELLED);
  std::error_code only_wastes_space;
  if (kind_) {
    std::filesystem::remove_all(kind_->Destination(job_.id(), 0).parent_path(), only_wastes_space);
  }
}

void JobRun::End(v1::JobState state, const v1::JobResult* result) {
  v1::Job ended = Snapshot();
  ended.set_state(state);
  ended.mutable_progress()->clear_seconds_left();
  ended.mutable_progress()->clear_activity();
  *ended.mutable_finished() = Now();
  if (result != nullptr) *ended.mutable_result() = *result;
  if (state == v1::JOB_STATE_FAILED) ended.set_error(failure_.value_or(""));
  context_->store->UpdateJob(ended);
  job_ = std::move(ended);
  waiting_.clear();
  running_.clear();
  LogJobEvent(*context_->folder, job_.id(),
              ShortName(state) + (state == v1::JOB_STATE_FAILED ? ": " + job_.error() : ""));
}

bool JobRun::Ended() const { return IsFinal(job_.state()); }

int64_t JobRun::DiskStillNeeded() const {
  return task_count_ == 0
             ? 0
             : disk_bytes_ / task_count_ * (std::ssize(waiting_) + std::ssize(running_));
}

void JobRun::Occupy(Resources& free) const {
  for (const Running& running : running_) free -= running.share;
}

v1::Job JobRun::Snapshot() const {
  v1::Job job = job_;
  v1::Progress& progress = *job.mutable_progress();
  progress.set_done(last_mark_.items);
  if (!running_.empty()) {
    const std::string activity = kind_->Activity(running_.front().task.number);
    if (!activity.empty()) progress.set_activity(activity);
  }
  if (!Ended() && first_mark_ && last_mark_.items > first_mark_->items) {
    const std::chrono::duration<double> spent = last_mark_.time - first_mark_->time;
    progress.set_seconds_left(spent.count() *
                              static_cast<double>(progress.total() - progress.done()) /
                              static_cast<double>(last_mark_.items - first_mark_->items));
  }
  return job;
}

}  // namespace ksztau::server
