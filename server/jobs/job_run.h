#pragma once

#include <chrono>
#include <deque>
#include <list>
#include <memory>

#include "server/jobs/attempt.h"
#include "server/jobs/job_kind.h"

namespace ksztau::server {

// Takes one unfinished job to its end, from whichever of its tasks are already accepted. If it is
// destroyed before that, its workers die and the stored job is left to be resumed. Not thread-safe.
class JobRun {
 public:
  JobRun(const JobContext& context, v1::Job job);

  // Accepts the outputs of workers that have ended, and ends the job if that is due. Whatever goes
  // wrong fails the job; this throws only if even that cannot be stored.
  void Collect();
  // Starts waiting tasks while they fit into `free`, and takes their share from it. Returns whether
  // none is left waiting.
  bool Launch(Resources& free);
  // Also deletes what the job has made. A failed job keeps that, for a retry.
  void Cancel();

  bool Ended() const;
  int priority() const { return job_.priority(); }
  // In bytes, as if its tasks were all alike.
  int64_t DiskStillNeeded() const;
  // Takes the shares of its running tasks from `free`.
  void Occupy(Resources& free) const;
  // With its progress at this moment.
  v1::Job Snapshot() const;

 private:
  using Clock = std::chrono::steady_clock;
  struct Running {
    Task task;
    Resources share;
    std::unique_ptr<Attempt> attempt;
  };

  void Load();
  // What the next task should get, or nothing if it must wait.
  std::optional<Resources> ShareOf(const Resources& free) const;
  void MarkRunning();
  void Start(const Task& task, Resources share);
  // Returns whether the attempt is over.
  bool Poll(Running& running);
  void NoteCrash(Task task, const WorkerExit& exit, const Attempt& attempt);
  void Note(std::string_view text) const;
  void Fail(std::string error);
  void End(v1::JobState state, const v1::JobResult* result = nullptr);

  const JobContext* context_;
  v1::Job job_;
  std::unique_ptr<JobKind> kind_;
  int64_t task_count_ = 0;
  int64_t disk_bytes_ = 0;
  std::deque<Task> waiting_;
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
