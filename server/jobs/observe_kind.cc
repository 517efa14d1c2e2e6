#include "core/base/error.h"
#include "server/jobs/kinds.h"
#include "server/shared/records.h"
#include "server/shared/specs.h"

namespace ksztau::server {
namespace {

// It has no tasks: the noise is drawn whenever the maps are read.
class Observe final : public JobKind {
 public:
  Observe(const v1::ObserveSpec& spec, const JobContext& context)
      : dataset_(context.store->GetDataset(spec.dataset())), folder_(context.folder) {
    dataset_.set_name(spec.name());
    dataset_.set_parent_job_id(dataset_.job_id());
    dataset_.clear_bytes();
    *dataset_.mutable_observation() = spec;
  }

  Plan MakePlan() const override { return {.tasks = {}, .unit = "maps"}; }
  int Threads(int64_t /*task*/) const override { return 1; }
  int64_t MemoryBytes(int /*threads*/) const override { return 0; }
  void AddInputs(int64_t /*task*/, worker::Assignment& /*assignment*/) const override {}
  void Check(const Task& /*task*/, const std::filesystem::path& /*output*/) const override {}
  std::filesystem::path Destination(int64_t job_id, int64_t /*task*/) const override {
    return folder_->Manifest(job_id);
  }

  v1::JobResult Finish(int64_t job_id, int64_t /*tasks*/) const override {
    v1::JobResult result;
    v1::Dataset& dataset = *result.mutable_dataset() = dataset_;
    dataset.set_job_id(job_id);
    *dataset.mutable_created() = Now();
    folder_->WriteManifest(dataset);
    return result;
  }

 private:
  v1::Dataset dataset_;
  const DataFolder* folder_;
};

}  // namespace

void Complete(v1::ObserveSpec& spec, Store& store) {
  RequireValidName(spec.name());
  const bool has_table = !spec.noise().empty();
  Require(spec.experiment().empty() == has_table, "give either an experiment or a noise table");
  if (!spec.has_seed()) spec.set_seed(DrawSeed());
  const Experiment experiment = ToCore(spec);
  if (has_table) {
    Require(spec.has_beam_arcmin(), "a noise table needs the beam that was divided out of it");
    Require(experiment.white_uk_arcmin == 0 && experiment.foreground_uk2 == 0,
            "a noise table holds the white noise and the foregrounds; leave those out");
    Require(!experiment.noise_table.empty(), "the noise table has no row beyond ℓ = 1");
  }
  const v1::Dataset parent = store.GetDataset(spec.dataset());
  Require(!parent.has_observation(), "{} is already observed; observe {} instead", parent.name(),
          parent.observation().dataset());
  Validate(experiment, parent.side(), parent.field_deg());
  FillIn(experiment, spec);
  store.RequireNewDatasetName(spec.name());
}

std::unique_ptr<JobKind> ObserveKind(const v1::ObserveSpec& spec, const JobContext& context) {
  return std::make_unique<Observe>(spec, context);
}

}  // namespace ksztau::server
