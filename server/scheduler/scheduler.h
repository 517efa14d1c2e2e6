#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "ksztau/v1/service.pb.h"
#include "server/executors/local.h"
#include "server/executors/slurm.h"
#include "server/scheduler/job_run.h"

namespace ksztau::server {

// Runs jobs by priority and then by age, as far as their executors have room. It starts
// with the jobs that an earlier server left unfinished. Thread-safe.
class Scheduler {
 public:
  explicit Scheduler(const JobContext& context, SlurmSettings slurm = {});
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  v1::SubmitJobResponse Submit(const v1::SubmitJobRequest& request);
  v1::Job Cancel(int64_t id);
  v1::Job Retry(int64_t id);

  // These two give the progress at this moment.
  v1::Job Get(int64_t id);
  std::vector<v1::Job> List(int limit, int64_t before_id);

  // Like Get, but first waits until the job has ended or `patience` has run out.
  v1::Job Await(int64_t id, std::chrono::milliseconds patience);

  // While this is held, no job is accepted, so none can claim a name or come to need an input.
  [[nodiscard]] std::unique_lock<std::mutex> Hold() { return std::unique_lock(mutex_); }
  // Throws Exhausted unless the disk has that room beside what unfinished jobs will take.
  void RequireDisk(int64_t bytes);

  const Resources& machine() const { return context_.machine; }
  const Device& device() const { return context_.device; }

 private:
  Executor& ExecutorOf(const v1::Job& job);
  void Activate(const v1::Job& job, const char* how);
  v1::Job Current(int64_t id) const;
  void RequireUnclaimedDisk(int64_t bytes) const;
  void Run(const std::stop_token& stop);
  void Step();

  LocalExecutor local_;
  const JobContext& context_ = local_.context();
  SlurmExecutor slurm_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<int64_t, JobRun> active_;
  std::jthread thread_;  // All local workers are its children.
};

}  // namespace ksztau::server
