#pragma once

#include <chrono>
#include <deque>
#include <list>
#include <memory>

#include "server/jobs/job_kind.h"
#include "server/scheduler/attempt.h"

namespace ksztau::server {

// Takes one unfinished job to its end, from whichever of its tasks are already accepted. If it is
// destroyed before that, the stored job is left to be resumed. Not thread-safe.
class JobRun {
 public:
  JobRun(Executor& executor, v1::Job job);

  // Accepts the outputs of workers that have ended, and ends the job if that is due. Whatever goes
  // wrong fails the job; this throws only if even that cannot be stored.
  void Collect();
  // Starts the tasks that the executor has room for. Returns whether later jobs may have the rest.
  bool Launch();
  // Also deletes what the job has made. A failed job keeps that, for a retry.
  void Cancel();

  bool Ended() const;
  const Executor& executor() const { return *executor_; }
  int priority() const { return job_.priority(); }
  // In bytes, as if its tasks were all alike.
  int64_t DiskStillNeeded() const;
  // With its progress at this moment.
  v1::Job Snapshot() const;

 private:
  using Clock = std::chrono::steady_clock;
  struct Running {
    Task task;
    Attempt attempt;
  };

  void Load();
  void MarkRunning();
  // The first so many waiting tasks.
  void Start(const Offer& offer);
  // Returns whether the attempt is over.
  bool Poll(Running& running);
  void NoteLoss(Task task, const WorkerExit& exit, const Attempt& attempt);
  void Note(std::string_view text) const;
  void Fail(std::string error);
  void End(v1::JobState state, const v1::JobResult* result = nullptr);

  std::string Activity() const;

  Executor* executor_;
  const JobContext* context_;
  v1::Job job_;
  std::unique_ptr<JobKind> kind_;
  int64_t task_count_ = 0;
  int64_t disk_bytes_ = 0;
  std::deque<Task> waiting_;  // In the order of their stages.
  std::list<Running> running_;
  int64_t accepted_items_ = 0;
  std::optional<std::string> failure_;  // Until it is stored.

  // For the time left: when this run started its first task, and when it last moved.
  struct Mark {
    Clock::time_point time;
    int64_t items;
  };
  std::optional<Mark> first_mark_;
  Mark last_mark_{};
};

}  // namespace ksztau::server
