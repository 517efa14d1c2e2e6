#include <fmt/ranges.h>

#include <algorithm>
#include <random>
#include <set>

#include "core/base/numeric.h"
#include "core/io/shard.h"
#include "core/sim/cpu/layout.h"
#include "proto/conventions.h"
#include "server/jobs/kinds.h"
#include "server/store/files.h"
#include "server/store/records.h"
#include "server/worker/specs.h"

namespace ksztau::server {
namespace {

// Some seconds of work: long beside a worker's start, and little to lose in a crash.
constexpr int64_t kCellsPerTask = int64_t{1} << 28;
// Smaller shares scale worse than separate tasks do.
constexpr int64_t kCellsPerThread = int64_t{1} << 24;
constexpr int kManifestVersion = 1;

// Small enough to pass unchanged through JSON readers that hold numbers as doubles.
uint64_t DrawSeed() {
  std::random_device entropy;
  return std::uniform_int_distribution<uint64_t>(0, (uint64_t{1} << 48) - 1)(entropy);
}

class Simulate : public JobKind {
 public:
  Simulate(const v1::SimulateSpec& request, const DataFolder& folder)
      : request_(request), spec_(ToCore(request)), folder_(&folder) {}

  Plan MakePlan() const override {
    const int64_t maps_per_task = std::max<int64_t>(1, kCellsPerTask / grid().Cells());
    const int64_t tasks = CeilDiv(spec_.count, maps_per_task);
    Plan plan{.tasks = {},
              .unit = "maps",
              .disk_bytes = spec_.count * ShardWriter::BytesPerMap(grid().n_side)};
    for (int64_t i = 0; i < tasks; ++i) {
      const int64_t first = spec_.count * i / tasks;
      plan.tasks.push_back(
          {.number = i, .first_item = first, .items = spec_.count * (i + 1) / tasks - first});
    }
    return plan;
  }

  int Threads() const override {
    return static_cast<int>(CeilDiv(grid().Cells(), kCellsPerThread));
  }

  int64_t MemoryBytes(int threads) const override {
    return kIdleWorkerBytes + CpuSimulatorPeakBytes(grid(), threads);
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
    for (const std::filesystem::path& shard : folder_->Shards(job_id, tasks)) {
      const MapSet maps({&shard, 1});
      code_versions.insert(maps.code_version());
      for (int64_t i = 0; i < maps.size(); ++i) {
        tau = {.low = std::min(tau.low, maps[i].tau), .high = std::max(tau.high, maps[i].tau)};
      }
      dataset.set_bytes(dataset.bytes() + static_cast<int64_t>(std::filesystem::file_size(shard)));
    }
    *dataset.mutable_tau() = MakeRange(tau.low, tau.high);
    dataset.set_code_version(fmt::to_string(fmt::join(code_versions, ", ")));
    dataset.set_shards(static_cast<int>(tasks));
    dataset.set_job_id(job_id);
    // With this, the folder can be understood without the database.
    PublishContents(folder_->Manifest(job_id),
                    fmt::format("{{\"format_version\":{},\"dataset\":{}}}\n", kManifestVersion,
                                ToRecord(dataset)));
    return result;
  }

 private:
  const Grid& grid() const { return spec_.box.grid; }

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

std::unique_ptr<JobKind> SimulateKind(const v1::SimulateSpec& spec, const DataFolder& folder) {
  return std::make_unique<Simulate>(spec, folder);
}

}  // namespace ksztau::server
