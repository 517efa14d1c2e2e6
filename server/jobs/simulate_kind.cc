#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/base/numeric.h"
#include "core/io/shard.h"
#include "core/io/sharding.h"
#include "core/sim/cpu/layout.h"
#include "core/sim/simulator.h"
#include "core/sim/tensor/layout.h"
#include "proto/conventions.h"
#include "server/jobs/kinds.h"
#include "server/shared/records.h"
#include "server/shared/specs.h"

namespace ksztau::server {
namespace {

// Smaller shares scale worse than separate tasks do.
constexpr int64_t kCellsPerThread = int64_t{1} << 24;

class Simulate final : public JobKind {
 public:
  Simulate(const v1::SimulateSpec& request, const JobContext& context)
      : request_(request),
        spec_(ToCore(request)),
        folder_(context.folder),
        gpu_bytes_(GpuSimulatorBytes(spec_.box, 1)),
        uses_gpu_(context.FitsGpu(gpu_bytes_)),
        shards_(CutIntoShards(spec_, uses_gpu_)) {
    // Sharing a pass only saves time, so it must not crowd the rest of the machine.
    const int64_t memory_for_sharing = context.machine.memory_bytes / 4 * 3;
    maps_per_pass_ = MapsPerPass(spec_.maps_per_box, [&](int maps) {
      return uses_gpu_ ? context.FitsGpu(GpuSimulatorBytes(spec_.box, maps))
                       : HostBytes(std::min(Threads(0), context.machine.cores), maps) <=
                             memory_for_sharing;
    });
    if (uses_gpu_) gpu_bytes_ = GpuSimulatorBytes(spec_.box, maps_per_pass_);
  }

  Plan MakePlan() const override {
    Plan plan{.tasks = {},
              .unit = "maps",
              .disk_bytes = spec_.count * ShardWriter::BytesPerMap(grid().n_side)};
    for (const auto& [first, count] : shards_) {
      plan.tasks.push_back({.number = std::ssize(plan.tasks), .first_item = first, .items = count});
    }
    return plan;
  }

  // The fewest worth starting with.
  int Threads(int64_t /*task*/) const override {
    return uses_gpu_ ? 1 : static_cast<int>(CeilDiv(grid().Cells(), kCellsPerThread));
  }

  bool TakesSpareCores() const override { return !uses_gpu_; }
  int64_t MemoryBytes(int threads) const override { return HostBytes(threads, maps_per_pass_); }
  int64_t GpuBytes() const override { return gpu_bytes_; }

  void AddInputs(int64_t /*task*/, worker::Assignment& assignment) const override {
    assignment.set_maps_per_pass(maps_per_pass_);
  }

  void Check(const Task& task, const std::filesystem::path& output) const override {
    const MapSet maps({&output, 1});
    if (maps.size() != task.items || maps.side() != grid().n_side) {
      throw std::runtime_error("a worker made other maps than it was asked for");
    }
  }

  std::filesystem::path Destination(int64_t job_id, int64_t task) const override {
    return folder_->Shard(job_id, task);
  }

  v1::JobResult Finish(int64_t job_id, int64_t tasks) const override {
    v1::JobResult result;
    v1::Dataset& dataset = *result.mutable_dataset() = Describe();
    Range tau{.low = 1e300, .high = 0};
    std::set<std::string> code_versions;
    std::set<std::string> devices;
    for (const std::filesystem::path& shard : folder_->Shards(job_id, tasks)) {
      const MapSet maps({&shard, 1});
      code_versions.insert(maps.maker().code_version);
      devices.insert(maps.maker().device);
      for (int64_t i = 0; i < maps.size(); ++i) {
        tau = {.low = std::min(tau.low, maps[i].tau), .high = std::max(tau.high, maps[i].tau)};
      }
      dataset.set_bytes(dataset.bytes() + static_cast<int64_t>(std::filesystem::file_size(shard)));
    }
    *dataset.mutable_tau() = MakeRange(tau.low, tau.high);
    dataset.set_code_version(fmt::to_string(fmt::join(code_versions, ", ")));
    dataset.set_device(fmt::to_string(fmt::join(devices, ", ")));
    dataset.set_shards(static_cast<int>(tasks));
    dataset.set_job_id(job_id);
    folder_->WriteManifest(dataset);
    return result;
  }

 private:
  const Grid& grid() const { return spec_.box.grid; }

  int64_t HostBytes(int threads, int maps_per_pass) const {
    return shards_.front().count * ShardWriter::BytesPerMap(grid().n_side) +
           (uses_gpu_ ? 0 : CpuSimulatorPeakBytes(grid(), threads, maps_per_pass));
  }

  v1::Dataset Describe() const {
    v1::Dataset dataset;
    dataset.set_name(request_.name());
    dataset.set_count(spec_.count);
    dataset.set_side(grid().n_side);
    dataset.set_field_deg(spec_.box.FieldDeg());
    dataset.set_tau_convention(spec_.box.tau_convention.Description());
    *dataset.mutable_simulation() = request_;
    *dataset.mutable_created() = Now();
    return dataset;
  }

  v1::SimulateSpec request_;
  DatasetSpec spec_;
  const DataFolder* folder_;
  int64_t gpu_bytes_;
  bool uses_gpu_;
  std::vector<MapRun> shards_;
  int maps_per_pass_ = 1;
};

}  // namespace

void Complete(v1::SimulateSpec& spec, Store& store) {
  RequireValidName(spec.name());
  if (!spec.has_seed()) spec.set_seed(DrawSeed());
  const DatasetSpec dataset = ToCore(spec);
  Validate(dataset);
  FillIn(dataset, spec);
  store.RequireNewDatasetName(spec.name());
}

std::unique_ptr<JobKind> SimulateKind(const v1::SimulateSpec& spec, const JobContext& context) {
  return std::make_unique<Simulate>(spec, context);
}

}  // namespace ksztau::server
