#include "server/scheduler/job_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/io/files.h"
#include "proto/conventions.h"
#include "server/shared/records.h"
#include "server/store/job_log.h"

namespace ksztau::server {
namespace {

constexpr int kMaxCrashes = 3;
// Of what a worker printed.
constexpr size_t kBytesInError = 400;
constexpr size_t kBytesInLog = 8000;

}  // namespace

JobRun::JobRun(Executor& executor, v1::Job job)
    : executor_(&executor), context_(&executor.context()), job_(std::move(job)) {
  try {
    Load();
  } catch (const std::exception& error) {
    Fail(error.what());
  }
}

void JobRun::Load() {
  kind_ = KindOf(job_.spec(), *context_);
  auto found = executor_->Find(job_.id());
  for (const Task& task : context_->store->Tasks(job_.id())) {
    ++task_count_;
    if (task.accepted) {
      accepted_items_ += task.items;
    } else if (found.contains(task.number)) {
      running_.emplace_back(task, Attempt(std::move(found[task.number])));
    } else {
      waiting_.push_back(task);
    }
  }
  last_mark_.items = accepted_items_;
  disk_bytes_ = kind_->MakePlan().disk_bytes;
  // The job may have been submitted on a larger machine.
  if (WorkerBytes(*kind_, 1, *context_) > context_->machine.memory_bytes) {
    Fail("it needs more memory than the server allows a task");
  }
}

bool JobRun::Launch() {
  try {
    if (executor_->IsStopping(job_.id())) return true;
    while (!waiting_.empty()) {
      const int stage = kind_->Stage(waiting_.front().number);
      if (!running_.empty() && kind_->Stage(running_.front().task.number) < stage) {
        // One machine is kept free for the next stage.
        return context_->has_many_machines;
      }
      const auto later = std::ranges::partition_point(
          waiting_, [&](const Task& task) { return kind_->Stage(task.number) == stage; });
      const std::optional<Offer> offer =
          executor_->OfferFor(*kind_, waiting_.front().number, later - waiting_.begin());
      if (!offer) return false;
      Start(*offer);
    }
  } catch (const std::exception& error) {
    Fail(error.what());
  }
  return true;
}

void JobRun::MarkRunning() {
  if (job_.state() != v1::JOB_STATE_QUEUED) return;
  job_.set_state(v1::JOB_STATE_RUNNING);
  *job_.mutable_started() = Now();
  context_->store->UpdateJob(job_);
}

void JobRun::Start(const Offer& offer) {
  std::vector<worker::Assignment> assignments;
  for (const Task& task : waiting_ | std::views::take(offer.tasks)) {
    worker::Assignment& assignment = assignments.emplace_back();
    *assignment.mutable_job() = job_.spec();
    assignment.set_job_id(job_.id());
    assignment.set_task(task.number);
    assignment.set_first_item(task.first_item);
    assignment.set_items(task.items);
    assignment.set_threads(offer.share.cores);
    assignment.set_device((offer.share.gpus > 0 ? context_->device : Device{}).Request());
    assignment.set_data_folder(context_->folder->root().string());
    kind_->AddInputs(task.number, assignment);
  }
  // Under Slurm, the job stays queued until a worker has begun.
  if (!context_->has_many_machines) MarkRunning();
  for (std::unique_ptr<Worker>& worker : executor_->Start(assignments, offer.share)) {
    running_.emplace_back(waiting_.front(), Attempt(std::move(worker)));
    waiting_.pop_front();
  }
}

void JobRun::Note(std::string_view text) const { NoteInJobLog(*context_->folder, job_.id(), text); }

void JobRun::Collect() {
  try {
    running_.remove_if([this](Running& running) { return Poll(running); });
    int64_t items = accepted_items_;
    for (const Running& running : running_) {
      items += std::min(running.attempt.items_done(), running.task.items);
    }
    if (items != last_mark_.items) last_mark_ = {.time = Clock::now(), .items = items};
    if (!first_mark_ && std::ranges::any_of(running_, [](const Running& running) {
          return running.task.items > 0 && running.attempt.has_begun();
        })) {
      first_mark_ = last_mark_ = {.time = Clock::now(), .items = items};
    }
    if (!failure_ && waiting_.empty() && running_.empty()) {
      MarkRunning();  // A retry with only this step left.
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
  Attempt& attempt = running.attempt;
  const bool over = attempt.Poll();
  for (const std::string& place : attempt.TakeStarts()) {
    MarkRunning();
    Note(fmt::format("task {} of {} starts on {}", running.task.number + 1, task_count_, place));
  }
  const std::vector<v1::Epoch> epochs = attempt.TakeEpochs();
  if (!epochs.empty()) context_->store->AddEpochs(job_.id(), epochs);
  if (!over) return false;
  if (const std::string printed = attempt.LogTail(kBytesInLog); !printed.empty()) {
    Note(fmt::format("task {} printed {}", running.task.number + 1, printed));
  }
  // One bad node must not end a cluster's job.
  if (const std::optional<std::string>& error = attempt.error();
      error && (attempt.error_is_certain() || !context_->has_many_machines)) {
    throw std::runtime_error(*error);
  }
  if (const std::optional<WorkerExit>& loss = attempt.loss()) {
    if (loss->could_not_write) throw std::runtime_error("the server's disk is full");
    NoteLoss(running.task, *loss, attempt);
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

void JobRun::NoteLoss(Task task, const WorkerExit& exit, const Attempt& attempt) {
  const std::string tail = attempt.LogTail(kBytesInError);
  const std::string what = exit.description + (tail.empty() ? "" : " after printing " + tail);
  if (!exit.blameless && ++task.crashes >= kMaxCrashes) {
    throw std::runtime_error(
        fmt::format("a task crashed {} times; its last worker {}", task.crashes, what));
  }
  if (!what.empty()) {
    LogJobEvent(*context_->folder, job_.id(),
                fmt::format("the worker of task {} {}; trying again", task.number + 1, what));
  }
  if (!exit.blameless) context_->store->UpdateTask(job_.id(), task);
  waiting_.insert(std::ranges::upper_bound(waiting_, task.number, {}, &Task::number), task);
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

std::string JobRun::Activity() const {
  if (running_.empty()) {
    return !Ended() && executor_->IsStopping(job_.id()) ? "waiting for its earlier tasks to stop"
                                                        : "";
  }
  // A delay is news only while it holds up every task.
  const auto at_work = std::ranges::find_if(
      running_, [](const Running& running) { return running.attempt.Delay().empty(); });
  return at_work == running_.end() ? running_.front().attempt.Delay()
                                   : kind_->Activity(at_work->task.number);
}

v1::Job JobRun::Snapshot() const {
  v1::Job job = job_;
  v1::Progress& progress = *job.mutable_progress();
  progress.set_done(last_mark_.items);
  if (const std::string activity = Activity(); !activity.empty()) progress.set_activity(activity);
  if (!Ended() && first_mark_ && last_mark_.items > first_mark_->items) {
    const std::chrono::duration<double> spent = last_mark_.time - first_mark_->time;
    progress.set_seconds_left(spent.count() *
                              static_cast<double>(progress.total() - progress.done()) /
                              static_cast<double>(last_mark_.items - first_mark_->items));
  }
  return job;
}

}  // namespace ksztau::server
