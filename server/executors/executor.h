#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/jobs/job_kind.h"

namespace ksztau::server {

struct WorkerExit {
  bool could_not_write = false;
  bool blameless = false;   // It was pre-empted, say, so the task has not crashed.
  std::string description;  // Such as "was ended by signal 9 (Killed)". Empty if none ever ran.
};

// A process that does one task, in a folder of its own. Ending this object ends both.
class Worker {
 public:
  Worker() = default;
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  virtual ~Worker() = default;

  virtual const AttemptFolder& folder() const = 0;
  // Whether it is time to read the folder again. A yes counts as having done so.
  virtual bool TakeTurn() { return true; }
  // Empty while it waits or runs. Throws if it can never run.
  virtual std::optional<WorkerExit> Poll() = 0;
  // It has made its last report, so it will end by itself.
  virtual void MarkEnding() {}
  // What users should know about its waiting, if anything.
  virtual std::string Delay() const { return ""; }
};

// Room for some tasks, each with the same share.
struct Offer {
  Resources share;
  int64_t tasks = 1;
};

// Starts, finds and stops workers. It must outlive them, and its calls come one at a time.
class Executor {
 public:
  explicit Executor(JobContext context) : context_(std::move(context)) {}
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  // Its machine is the most that one task can have.
  const JobContext& context() const { return context_; }

  // Throws WrongState if it can run nothing.
  virtual void RequireAvailable() const {}
  // For `task` and the tasks of its stage, of which `ready` wait. Empty if there is no room now.
  virtual std::optional<Offer> OfferFor(const JobKind& kind, int64_t task, int64_t ready) const = 0;
  // Whether workers of this job that were told to stop may still write its files.
  virtual bool IsStopping(int64_t /*job_id*/) const { return false; }
  // The assignments are of one job.
  virtual std::vector<std::unique_ptr<Worker>> Start(
      std::span<const worker::Assignment> assignments, Resources share) = 0;
  // The workers that an earlier server left, by task. Each is found once.
  virtual std::map<int64_t, std::unique_ptr<Worker>> Find(int64_t /*job_id*/) { return {}; }

 protected:
  // The fewest cores that the task is worth starting with, and its GPU. The memory is not set.
  Resources LeastShare(const JobKind& kind, int64_t task) const;
  // Sets the memory, with fewer cores if the machine could not hold that many threads' otherwise.
  Resources WithMemory(const JobKind& kind, Resources share) const;
  static void Prepare(const AttemptFolder& folder, const worker::Assignment& assignment);

 private:
  JobContext context_;
};

}  // namespace ksztau::server
