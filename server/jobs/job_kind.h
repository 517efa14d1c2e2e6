#pragma once

#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

#include "core/device/device.h"
#include "server/jobs/machine.h"
#include "server/shared/data_folder.h"
#include "server/shared/protocol.pb.h"
#include "server/store/store.h"

namespace ksztau::server {

// What every job runs with. The store and the folder must outlive the jobs.
struct JobContext {
  Store* store;
  const DataFolder* folder;
  std::filesystem::path worker_program;
  Resources machine;
  Device device{};
  bool has_many_machines = false;  // So all tasks of a stage may run at once.

  // Beside what the server keeps there for predictions.
  bool FitsGpu(int64_t bytes) const { return bytes + 2 * kCudaDeviceBytes <= device.memory_bytes; }
};

// How a job is cut up.
struct Plan {
  std::vector<Task> tasks;
  std::string_view unit;  // Of the tasks' items.
  int64_t disk_bytes = 0;
};

// All that tells one kind of job from another, on the server's side. The worker's side is in
// worker/tasks.cc. An object stands for one job with a complete spec.
class JobKind {
 public:
  JobKind() = default;
  JobKind(const JobKind&) = delete;
  JobKind& operator=(const JobKind&) = delete;
  virtual ~JobKind() = default;

  virtual Plan MakePlan() const = 0;
  // Throws if an input that a dry run can do without is missing or unfit.
  virtual void RequireInputs() const {}
  // A task starts only when all of earlier stages are accepted. Stages rise with tasks' numbers.
  virtual int Stage(int64_t /*task*/) const { return 0; }
  // What a task does, if its items do not tell.
  virtual std::string Activity(int64_t /*task*/) const { return ""; }

  // The executor caps it at the machine's. It is the same for all tasks of a stage.
  virtual int Threads(int64_t task) const = 0;
  // Whether a task may have more threads than that, because they do not change its output.
  virtual bool TakesSpareCores() const { return false; }
  // What a task adds to an idle worker: see WorkerBytes.
  virtual int64_t MemoryBytes(int threads) const = 0;
  // What a task would take of a GPU's memory. It runs there if that fits.
  virtual int64_t GpuBytes() const { return kCudaDeviceBytes + MemoryBytes(1); }
  // The rest of `assignment` is already set.
  virtual void AddInputs(int64_t task, worker::Assignment& assignment) const = 0;

  // Throws unless `output` is what the task should have made.
  virtual void Check(const Task& task, const std::filesystem::path& output) const = 0;
  // Where an accepted output goes. The folder belongs to this job alone.
  virtual std::filesystem::path Destination(int64_t job_id, int64_t task) const = 0;
  // Called when every task is accepted.
  virtual v1::JobResult Finish(int64_t job_id, int64_t tasks) const = 0;
};

// All the memory of a worker that does a task of this job.
int64_t WorkerBytes(const JobKind& kind, int threads, const JobContext& context);

// Checks a request and fills in what it leaves open, so that its result is fixed from then on.
// Throws InvalidInput, or one of errors.h.
void Complete(v1::JobSpec& spec, Store& store);

std::unique_ptr<JobKind> KindOf(const v1::JobSpec& complete, const JobContext& context);

}  // namespace ksztau::server
