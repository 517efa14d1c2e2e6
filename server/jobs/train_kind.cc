#include "core/train/footprint.h"
#include "core/train/model.h"
#include "core/train/split.h"
#include "proto/conventions.h"
#include "server/jobs/kinds.h"
#include "server/store/records.h"
#include "server/worker/specs.h"

namespace ksztau::server {
namespace {

class Train : public JobKind {
 public:
  Train(const v1::TrainSpec& request, v1::Dataset dataset, const DataFolder& folder)
      : request_(request),
        recipe_(MakeRecipe(request.recipe(), SettingsIn(request))),
        dataset_(std::move(dataset)),
        footprint_(TrainingFootprint(recipe_, dataset_.side(), dataset_.count())),
        folder_(&folder) {}

  Plan MakePlan() const override {
    return {.tasks = {{.items = recipe_.epochs}},
            .unit = "epochs",
            .disk_bytes = footprint_.file_bytes};
  }

  int Threads() const override { return kAllThreads; }

  int64_t MemoryBytes(int /*threads*/) const override { return footprint_.memory_bytes; }

  void AddInputs(worker::Assignment& assignment) const override {
    *assignment.mutable_dataset() = dataset_;
  }

  void Check(const Task& /*task*/, const std::filesystem::path& output) const override {
    Model::LoadCard(output);
  }

  std::filesystem::path Destination(int64_t job_id, int64_t /*task*/) const override {
    return folder_->Model(job_id);
  }

  v1::JobResult Finish(int64_t job_id, int64_t /*tasks*/) const override {
    const ModelCard card = Model::LoadCard(folder_->Model(job_id));
    std::filesystem::remove(folder_->Checkpoint(job_id, 0));
    v1::JobResult result;
    v1::Model& model = *result.mutable_model();
    model.set_name(request_.name());
    *model.mutable_training() = request_;
    model.set_side(card.side);
    model.set_field_deg(card.field_deg);
    v1::Prior& prior = *model.mutable_prior();
    *prior.mutable_tau() = MakeRange(card.tau_min, card.tau_max);
    *prior.mutable_zbar() = dataset_.simulation().zbar();
    *prior.mutable_alpha() = dataset_.simulation().alpha();
    *prior.mutable_k0() = dataset_.simulation().k0();
    prior.set_b0(dataset_.simulation().b0());
    model.set_geometry(dataset_.simulation().geometry());
    model.set_tau_convention(dataset_.tau_convention());
    model.set_training_maps(card.training_maps);
    model.set_validation_maps(card.validation_maps);
    model.set_test_maps(card.test_maps);
    model.set_best_epoch(card.best_epoch);
    model.set_validation_rmse(card.validation_rmse);
    model.set_log_evidence(card.log_evidence);
    model.set_job_id(job_id);
    model.set_code_version(card.code_version);
    *model.mutable_created() = Now();
    return result;
  }

 private:
  v1::TrainSpec request_;
  Recipe recipe_;
  v1::Dataset dataset_;
  Footprint footprint_;
  const DataFolder* folder_;
};

}  // namespace

void Complete(v1::TrainSpec& spec, Store& store) {
  RequireValidName(spec.name());
  if (spec.recipe().empty()) spec.set_recipe(kDefaultRecipe);
  MakeRecipe(spec.recipe(), SettingsIn(spec));  // Its mistakes come first.
  const v1::Dataset dataset = store.GetDataset(spec.dataset());
  const Recipe recipe = RecipeForMaps(spec.recipe(), SettingsIn(spec), dataset.side());
  RequireEnoughBoxes(ToCore(dataset.simulation()).Boxes(), recipe);
  // Models of one dataset then share their split, so their test scores can be compared.
  if (!spec.has_seed()) spec.set_seed(dataset.simulation().seed());
  for (const auto& [key, value] : SettingsOf(recipe)) (*spec.mutable_settings())[key] = value;
}

std::unique_ptr<JobKind> TrainKind(const v1::TrainSpec& spec, const JobContext& context) {
  return std::make_unique<Train>(spec, context.store->GetDataset(spec.dataset()), *context.folder);
}

}  // namespace ksztau::server
