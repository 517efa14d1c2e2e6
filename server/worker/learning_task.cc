#include "server/worker/learning_task.h"

#include "core/base/version.h"
#include "core/io/files.h"
#include "core/train/trainer.h"
#include "server/shared/data_folder.h"
#include "server/shared/open_maps.h"
#include "server/shared/records.h"
#include "server/shared/specs.h"

namespace ksztau::server {
namespace {

TrainingSpec SpecOf(const worker::Assignment& assignment) {
  const v1::TrainSpec& request = assignment.job().train();
  TrainingSpec spec{.recipe_name = request.recipe(),
                    .settings = SettingsIn(request),
                    .seed = request.seed(),
                    .field_deg = assignment.dataset().field_deg(),
                    .code_version = CodeVersion(),
                    .dataset = ToRecord(assignment.dataset())};
  if (request.has_weights()) {
    const v1::Weights& weights = request.weights();
    spec.weights_source = fmt::format("{} (SHA-256 {})", weights.source(), weights.sha256());
    spec.weights = DataFolder(assignment.data_folder()).Weights(weights.sha256());
  }
  return spec;
}

v1::Epoch ToApi(const EpochRecord& record) {
  v1::Epoch epoch;
  epoch.set_epoch(record.epoch);
  epoch.set_training_loss(record.training_loss);
  epoch.set_validation_loss(record.validation_loss);
  epoch.set_learning_rate(record.learning_rate);
  if (record.online) {
    epoch.set_log_evidence(record.online->log_evidence);
    epoch.set_noise(record.online->noise);
  }
  return epoch;
}

v1::Trial RunTrial(const MapSet& maps, const TrainingSpec& spec, const worker::TrialStep& step,
                   TrainingControl control, const Reporter& report) {
  v1::Trial trial;

  control.on_epoch = [&](const EpochRecord& record) {
    trial.set_epochs(record.epoch);
    report(Done(record.epoch - step.epochs_before()));
  };
  try {
    const Curve curve = RunEpochs(maps, spec, control);
    const bool over = IsOver(curve, MakeRecipe(spec.recipe_name, spec.settings));
    trial.set_state(over ? v1::TRIAL_STATE_FINISHED : v1::TRIAL_STATE_PRUNED);
    const EpochRecord& best = BestEpoch(curve);
    trial.set_best_epoch(best.epoch);
    trial.set_validation_loss(best.validation_loss);
    if (best.online) trial.set_log_evidence(best.online->log_evidence);
  } catch (const Diverged&) {
    trial.set_state(v1::TRIAL_STATE_DIVERGED);
  }
  return trial;
}

}  // namespace

void RunLearning(const worker::Assignment& assignment, const Device& device,
                 const std::filesystem::path& output, const Reporter& report) {
  SetTensorThreads(assignment.threads());
  const DataFolder folder(assignment.data_folder());
  const MapSet maps = OpenMaps(folder, assignment.dataset());
  TrainingSpec spec = SpecOf(assignment);
  std::optional<MapSet> calibration;
  if (assignment.has_calibration()) {
    spec.calibration = &calibration.emplace(OpenMaps(folder, assignment.calibration()));
    spec.calibration_name = assignment.calibration().name();
  }
  if (assignment.has_cache()) {
    const worker::CacheStep& step = assignment.cache();
    const CachePlan plan{.cuts = {step.cuts().begin(), step.cuts().end()},
                         .maps_per_part = step.maps_per_part()};
    return CacheTokens(maps, spec, plan, step.part(), device, output);
  }
  TrainingControl control{
      .device = device,
      .checkpoint = assignment.checkpoint(),
      .token_cache = {assignment.token_cache().begin(), assignment.token_cache().end()}};
  if (assignment.has_last_epoch()) control.last_epoch = assignment.last_epoch();
  if (assignment.has_trial()) {
    return WriteFile(output, ToRecord(RunTrial(maps, spec, assignment.trial(), control, report)));
  }
  control.on_epoch = [&](const EpochRecord& record) {
    worker::Report line = Done(record.epoch);
    *line.mutable_epoch() = ToApi(record);
    report(line);
  };
  const std::optional<Model> model = Train(maps, spec, control);
  if (model) model->Save(output);
}

}  // namespace ksztau::server
