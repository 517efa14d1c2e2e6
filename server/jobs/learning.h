#pragma once

#include "core/train/cache_plan.h"
#include "core/train/footprint.h"
#include "server/jobs/job_kind.h"

namespace ksztau::server {

// A job that ends in a model: first the parts of a token cache, if its runs have fixed steps, and
// last the task that trains one run to its end and fits the error bar. A sweep's trials go between.
class Learning : public JobKind {
 public:
  // The runs are complete specs, with one dataset, seed and set of weights.
  Learning(std::vector<v1::TrainSpec> runs, const JobContext& context);

  Plan MakePlan() const override;
  void RequireInputs() const override;
  int Stage(int64_t task) const override { return IsCaching(task) ? 0 : 1; }
  std::string Activity(int64_t task) const override;
  int Threads(int64_t task) const override;
  int64_t MemoryBytes(int threads) const override;
  void AddInputs(int64_t task, worker::Assignment& assignment) const override;
  void Check(const Task& task, const std::filesystem::path& output) const override;
  std::filesystem::path Destination(int64_t job_id, int64_t task) const override;
  v1::JobResult Finish(int64_t job_id, int64_t tasks) const override;

 protected:
  // The run that becomes the model, once all earlier tasks are accepted.
  virtual size_t Winner(int64_t /*job_id*/) const { return 0; }

  int64_t CacheParts() const { return cache_.parts; }
  bool IsCaching(int64_t task) const { return task < cache_.parts; }
  // The cache's tasks, then one with each of these numbers of epochs.
  Plan PlanWith(const std::vector<int64_t>& epochs, int64_t checkpoint_bytes) const;
  void AssignRun(size_t run, worker::Assignment& assignment) const;

  const std::vector<Recipe>& recipes() const { return recipes_; }
  const Footprint& largest() const { return largest_; }
  const DataFolder& folder() const { return *folder_; }

 private:
  v1::Model Describe(int64_t job_id) const;

  std::vector<v1::TrainSpec> runs_;
  std::vector<Recipe> recipes_;
  v1::Dataset dataset_;
  std::optional<v1::Dataset> calibration_;
  const DataFolder* folder_;
  CachePlan cache_;
  Footprint largest_;
};

}  // namespace ksztau::server
