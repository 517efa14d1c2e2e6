#include "core/base/error.h"
#include "core/io/files.h"
#include "core/train/footprint.h"
#include "proto/conventions.h"
#include "server/jobs/kinds.h"
#include "server/serving/compatibility.h"
#include "server/shared/records.h"
#include "server/shared/specs.h"

namespace ksztau::server {
namespace {

bool IsOwn(const v1::Model& model, const v1::Dataset& dataset) {
  return !model.imported() && dataset.name() == model.training().dataset();
}

class Evaluate : public JobKind {
 public:
  Evaluate(v1::Model model, v1::Dataset dataset, const DataFolder& folder)
      : model_(std::move(model)), dataset_(std::move(dataset)), folder_(&folder) {}

  Plan MakePlan() const override {
    const bool own = IsOwn(model_, dataset_);
    return {.tasks = {{.items = own ? model_.test_maps() : dataset_.count()}}, .unit = "maps"};
  }

  int Threads(int64_t /*task*/) const override { return kAllThreads; }

  // Using a model takes no more than training it did.
  int64_t MemoryBytes(int /*threads*/) const override {
    const Recipe recipe = MakeRecipe(model_.training().recipe(), SettingsIn(model_.training()));
    const int64_t maps = model_.training_maps() + model_.validation_maps() + model_.test_maps();
    return TrainingFootprint(recipe, model_.side(), maps).memory_bytes;
  }

  void AddInputs(int64_t /*task*/, worker::Assignment& assignment) const override {
    *assignment.mutable_model() = model_;
    *assignment.mutable_dataset() = dataset_;
  }

  void Check(const Task& /*task*/, const std::filesystem::path& output) const override {
    Read(output);
  }

  std::filesystem::path Destination(int64_t job_id, int64_t /*task*/) const override {
    return folder_->Evaluation(job_id);
  }

  v1::JobResult Finish(int64_t job_id, int64_t /*tasks*/) const override {
    v1::JobResult result;
    *result.mutable_evaluation() = Read(folder_->Evaluation(job_id));
    return result;
  }

 private:
  // The file also holds each map's prediction, which would swell the job's record.
  static v1::Evaluation Read(const std::filesystem::path& file) {
    v1::Evaluation evaluation;
    ParsePartOfRecord(ReadFile(file), evaluation);
    return evaluation;
  }

  v1::Model model_;
  v1::Dataset dataset_;
  const DataFolder* folder_;
};

}  // namespace

void Complete(v1::EvaluateSpec& spec, Store& store) {
  const v1::Model model = store.GetModel(spec.model());
  spec.set_model(PinnedName(model));
  Require(!model.imported() || !spec.dataset().empty(),
          "model {} came without its maps; name a dataset with --dataset", spec.model());
  if (spec.dataset().empty()) spec.set_dataset(model.training().dataset());
  const v1::Dataset dataset = store.GetDataset(spec.dataset());
  Require(model.test_maps() > 0 || !IsOwn(model, dataset),
          "model {} kept no test maps; name another dataset with --dataset", spec.model());
  Require(model.tau_convention() == dataset.tau_convention(),
          "the model's τ is {:?}, but the dataset's is {:?}{}", model.tau_convention(),
          dataset.tau_convention(),
          dataset.has_imported() ? "; an import can be told with --tau-convention" : "");
  RequireCompatible(model, dataset.side(), dataset.side(), dataset.field_deg());
}

std::unique_ptr<JobKind> EvaluateKind(const v1::EvaluateSpec& spec, const JobContext& context) {
  return std::make_unique<Evaluate>(context.store->GetModel(spec.model()),
                                    context.store->GetDataset(spec.dataset()), *context.folder);
}

}  // namespace ksztau::server
