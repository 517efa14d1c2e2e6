#include "server/worker/tasks.h"

#include <algorithm>

#include "core/base/batches.h"
#include "core/base/error.h"
#include "core/io/shard.h"
#include "core/sim/cpu/simulator.h"
#include "core/train/metrics.h"
#include "core/train/trainer.h"
#include "server/store/data_folder.h"
#include "server/store/files.h"
#include "server/store/records.h"
#include "server/version.h"
#include "server/worker/specs.h"

namespace ksztau::server {
namespace {

using std::filesystem::path;
using worker::Assignment;

worker::Report Done(int64_t items) {
  worker::Report report;
  report.set_items_done(items);
  return report;
}

void RunSimulate(const Assignment& assignment, const path& output, const Reporter& report) {
  const DatasetSpec spec = ToCore(assignment.job().simulate());
  const std::vector<MapSpec> maps = DrawMaps(spec);
  CpuSimulator simulator(spec.box, assignment.threads());
  ShardWriter shard(spec.box.grid.n_side);
  for (int64_t i = 0; i < assignment.items(); ++i) {
    shard.Add(simulator.Simulate(maps.at(assignment.first_item() + i)));
    report(Done(i + 1));
  }
  shard.Write(output, CodeVersion());
}

void RunTrain(const Assignment& assignment, const path& output, const Reporter& report) {
  const v1::TrainSpec& request = assignment.job().train();
  const TrainingSpec spec{.recipe_name = request.recipe(),
                          .settings = SettingsIn(request),
                          .seed = request.seed(),
                          .field_deg = assignment.dataset().field_deg(),
                          .code_version = CodeVersion(),
                          .dataset = ToRecord(assignment.dataset())};
  const MapSet maps(DataFolder(assignment.data_folder()).Shards(assignment.dataset()));
  SetTensorThreads(assignment.threads());
  const Model model = Train(maps, spec, [&](const EpochRecord& record) {
    worker::Report line = Done(record.epoch);
    v1::Epoch& epoch = *line.mutable_epoch();
    epoch.set_epoch(record.epoch);
    epoch.set_training_loss(record.training_loss);
    epoch.set_validation_loss(record.validation_loss);
    epoch.set_learning_rate(record.learning_rate);
    report(line);
  });
  model.Save(output);
}

v1::Evaluation ToApi(const Metrics& metrics) {
  v1::Evaluation evaluation;
  evaluation.set_n(metrics.n);
  evaluation.set_mae(metrics.mae);
  evaluation.set_rmse(metrics.rmse);
  if (metrics.r2) evaluation.set_r2(*metrics.r2);
  if (metrics.pearson_r) evaluation.set_pearson_r(*metrics.pearson_r);
  evaluation.set_chi2(metrics.chi2);
  evaluation.set_coverage_68(metrics.coverage_68);
  evaluation.set_coverage_95(metrics.coverage_95);
  evaluation.set_nll(metrics.nll);
  evaluation.set_bias(metrics.bias);
  evaluation.set_mean_sigma(metrics.mean_sigma);
  return evaluation;
}

void RunEvaluate(const Assignment& assignment, const path& output, const Reporter& report) {
  constexpr size_t kMapsPerReport = 16;
  const DataFolder folder(assignment.data_folder());
  SetTensorThreads(assignment.threads());
  const Model model = Model::Load(folder.Model(assignment.model().job_id()));
  const MapSet maps(folder.Shards(assignment.dataset()));
  std::vector<std::span<const float>> unseen;
  std::vector<double> true_tau;
  for (int64_t i = 0; i < maps.size(); ++i) {
    if (model.HasSeen(maps[i].spec.seed)) continue;
    unseen.push_back(maps[i].ksz);
    true_tau.push_back(maps[i].tau);
  }
  Require(!unseen.empty(),
          "the model has learnt from every box of dataset {:?}; simulate one with another seed",
          assignment.dataset().name());

  std::vector<Prediction> predictions;
  ForEachBatch<std::span<const float>>(unseen, kMapsPerReport, [&](const auto batch) {
    std::ranges::move(model.Predict(batch), std::back_inserter(predictions));
    report(Done(assignment.items() * std::ssize(predictions) / std::ssize(unseen)));
  });

  v1::Evaluation evaluation = ToApi(Score(predictions, true_tau));
  evaluation.set_model(assignment.model().name());
  evaluation.set_model_version(assignment.model().version());
  evaluation.set_dataset(assignment.dataset().name());
  evaluation.set_model_geometry(assignment.model().geometry());
  evaluation.set_dataset_geometry(assignment.dataset().simulation().geometry());
  evaluation.set_excluded(maps.size() - evaluation.n());
  evaluation.set_out_of_distribution(
      std::ranges::count_if(predictions, [](const Prediction& p) { return !p.objection.empty(); }));
  WriteFile(output, ToRecord(evaluation));
}

}  // namespace

void RunTask(const Assignment& assignment, const path& output, const Reporter& report) {
  switch (assignment.job().kind_case()) {
    case v1::JobSpec::kSimulate:
      return RunSimulate(assignment, output, report);
    case v1::JobSpec::kTrain:
      return RunTrain(assignment, output, report);
    case v1::JobSpec::kEvaluate:
      return RunEvaluate(assignment, output, report);
    case v1::JobSpec::KIND_NOT_SET:
      throw std::runtime_error("the assignment names no job");
  }
}

}  // namespace ksztau::server
