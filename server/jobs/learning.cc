#include "server/jobs/learning.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/nn/pretrained_layout.h"
#include "core/train/model.h"
#include "server/jobs/kinds.h"
#include "server/shared/errors.h"
#include "server/shared/specs.h"

namespace ksztau::server {

namespace fs = std::filesystem;

Learning::Learning(std::vector<v1::TrainSpec> runs, const JobContext& context)
    : runs_(std::move(runs)),
      dataset_(context.store->GetDataset(runs_.front().dataset())),
      folder_(context.folder) {
  for (const v1::TrainSpec& run : runs_) {
    const Recipe& recipe = recipes_.emplace_back(MakeRecipe(run.recipe(), SettingsIn(run)));
    const Footprint footprint = TrainingFootprint(recipe, dataset_.side(), dataset_.count());
    for (const auto part :
         {&Footprint::memory_bytes, &Footprint::file_bytes, &Footprint::learning_weight_bytes}) {
      largest_.*part = std::max(largest_.*part, footprint.*part);
    }
  }
  if (runs_[0].has_calibration()) calibration_ = context.store->GetDataset(runs_[0].calibration());
  cache_ = PlanCache(recipes_, dataset_.side(), dataset_.count());
}

// A new checkpoint is written beside the old one.
Plan Learning::MakePlan() const {
  return PlanWith({recipes_[0].epochs}, 8 * largest_.learning_weight_bytes);
}

Plan Learning::PlanWith(const std::vector<int64_t>& epochs, int64_t checkpoint_bytes) const {
  const double cached = static_cast<double>(dataset_.count()) * (1 - recipes_[0].test_fraction);
  Plan plan{.tasks = {},
            .unit = "epochs",
            .disk_bytes = largest_.file_bytes + checkpoint_bytes +
                          std::llround(cached) * cache_.bytes_per_map};
  for (int64_t part = 0; part < cache_.parts; ++part) plan.tasks.push_back({.number = part});
  int64_t first = 0;
  for (const int64_t items : epochs) {
    plan.tasks.push_back({.number = std::ssize(plan.tasks), .first_item = first, .items = items});
    first += items;
  }
  return plan;
}

void Learning::RequireInputs() const {
  if (!recipes_[0].pretrained) return;
  const std::string& sha256 = runs_[0].weights().sha256();
  if (sha256.empty() || !fs::exists(folder_->Weights(sha256))) {
    throw WrongState(
        "the recipe starts from pretrained weights; send them with PutWeights, and give their "
        "SHA-256");
  }
  const SafetensorsFile file(folder_->Weights(sha256));
  for (const Recipe& recipe : recipes_) MatchLayout(file, SwinShapeOf(recipe, dataset_.side()));
}

std::string Learning::Activity(int64_t task) const {
  return IsCaching(task) ? fmt::format("caching tokens, part {} of {}", task + 1, cache_.parts)
                         : "";
}

int Learning::Threads(int64_t /*task*/) const { return kAllThreads; }

int64_t Learning::MemoryBytes(int /*threads*/) const {
  return largest_.memory_bytes + cache_.maps_per_part * cache_.bytes_per_map;
}

void Learning::AssignRun(size_t run, worker::Assignment& assignment) const {
  const int64_t job_id = assignment.job_id();
  *assignment.mutable_job()->mutable_train() = runs_[run];
  *assignment.mutable_dataset() = dataset_;
  if (calibration_) *assignment.mutable_calibration() = *calibration_;
  assignment.set_checkpoint(folder_->Checkpoint(job_id, static_cast<int64_t>(run)).string());
  for (int64_t part = 0; part < cache_.parts; ++part) {
    assignment.add_token_cache(folder_->TokenCache(job_id, part).string());
  }
}

void Learning::AddInputs(int64_t task, worker::Assignment& assignment) const {
  AssignRun(IsCaching(task) ? cache_.first_user : Winner(assignment.job_id()), assignment);
  if (!IsCaching(task)) return;
  worker::CacheStep& step = *assignment.mutable_cache();
  step.mutable_cuts()->Assign(cache_.cuts.begin(), cache_.cuts.end());
  step.set_maps_per_part(cache_.maps_per_part);
  step.set_part(task);
}

void Learning::Check(const Task& task, const fs::path& output) const {
  if (IsCaching(task.number)) {
    SafetensorsFile(output).Array("maps");
  } else {
    Model::LoadCard(output);
  }
}

fs::path Learning::Destination(int64_t job_id, int64_t task) const {
  return IsCaching(task) ? folder_->TokenCache(job_id, task) : folder_->Model(job_id);
}

v1::JobResult Learning::Finish(int64_t job_id, int64_t /*tasks*/) const {
  v1::JobResult result;
  *result.mutable_model() = Describe(job_id);
  for (int64_t part = 0; part < cache_.parts; ++part) fs::remove(folder_->TokenCache(job_id, part));
  for (int64_t run = 0; run < std::ssize(runs_); ++run)
    fs::remove(folder_->Checkpoint(job_id, run));
  return result;
}

v1::Model Learning::Describe(int64_t job_id) const {
  v1::Model model = ToApi(Model::LoadCard(folder_->Model(job_id)));
  *model.mutable_training() = runs_[Winner(job_id)];
  model.set_name(model.training().name());
  model.set_job_id(job_id);
  return model;
}

}  // namespace ksztau::server
