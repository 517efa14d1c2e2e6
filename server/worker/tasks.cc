#include "server/worker/tasks.h"

#include <cmath>

#include "core/base/version.h"
#include "core/io/files.h"
#include "core/io/shard.h"
#include "core/sim/cpu/simulator.h"
#include "core/sim/tensor/check.h"
#include "core/sim/tensor/simulator.h"
#include "core/train/evaluation.h"
#include "proto/conventions.h"
#include "server/shared/builtin_model.h"
#include "server/shared/data_folder.h"
#include "server/shared/open_maps.h"
#include "server/shared/records.h"
#include "server/shared/specs.h"
#include "server/worker/learning_task.h"

namespace ksztau::server {
namespace {

using std::filesystem::path;
using worker::Assignment;

Device DeviceOf(const Assignment& assignment) {
  return ChooseDevice(assignment.device(), SurveyGpus);
}

void RunSimulate(const Assignment& assignment, const path& output, const Reporter& report) {
  const DatasetSpec spec = ToCore(assignment.job().simulate());
  const std::vector<MapSpec> maps = DrawMaps(spec);
  const Device device = DeviceOf(assignment);
  std::unique_ptr<Simulator> simulator;
  if (device.IsGpu()) {
    SetTensorThreads(assignment.threads());
    RequireAgreesWithHost(device);
    simulator = NewTensorSimulator(spec.box, device);
  } else {
    simulator = std::make_unique<CpuSimulator>(spec.box, assignment.threads());
  }
  ShardWriter shard(spec.box.grid.n_side, assignment.items());
  int64_t done = 0;
  simulator->Simulate(std::span(maps).subspan(assignment.first_item(), assignment.items()),
                      assignment.maps_per_pass(), [&](const SimulatedMap& map) {
                        shard.Add(map);
                        report(Done(++done));
                      });
  shard.Write(output, {.code_version = CodeVersion(), .device = device.name});
}

void RunEvaluate(const Assignment& assignment, const path& output, const Reporter& report) {
  const DataFolder folder(assignment.data_folder());
  SetTensorThreads(assignment.threads());
  const Model model = Model::Load(FileOf(assignment.model(), folder), DeviceOf(assignment));
  const MapSet maps = OpenMaps(folder, assignment.dataset());
  v1::Evaluation evaluation;
  evaluation.set_job_id(assignment.job_id());
  evaluation.set_model(assignment.model().name());
  evaluation.set_model_version(assignment.model().version());
  evaluation.set_dataset(assignment.dataset().name());
  evaluation.set_model_geometry(assignment.model().geometry());
  evaluation.set_model_leaks(Leaks(assignment.model()));
  evaluation.set_dataset_geometry(GeometryOf(assignment.dataset()));
  WriteFile(output, Evaluate(model, maps, ToRecord(evaluation), [&](double share) {
              report(Done(std::llround(share * static_cast<double>(assignment.items()))));
            }));
}

}  // namespace

void RunTask(const Assignment& assignment, const path& output, const Reporter& report) {
  switch (assignment.job().kind_case()) {
    case v1::JobSpec::kSimulate:
      return RunSimulate(assignment, output, report);
    case v1::JobSpec::kTrain:
      return RunLearning(assignment, DeviceOf(assignment), output, report);
    case v1::JobSpec::kEvaluate:
      return RunEvaluate(assignment, output, report);
    case v1::JobSpec::kObserve:
    case v1::JobSpec::kSweep:
    case v1::JobSpec::kImportDataset:
    case v1::JobSpec::kImportModel:
    case v1::JobSpec::KIND_NOT_SET:
      throw std::runtime_error("the assignment names no job");
  }
}

}  // namespace ksztau::server
