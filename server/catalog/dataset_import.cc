#include "server/catalog/dataset_import.h"

#include "core/base/version.h"
#include "core/io/files.h"
#include "proto/connection.h"
#include "proto/conventions.h"
#include "proto/sha256.h"
#include "server/serving/pixels.h"
#include "server/shared/records.h"
#include "server/shared/specs.h"
#include "server/store/names.h"

namespace ksztau::server {
namespace {

constexpr int kMinSide = 16;
constexpr double kMaxFieldDeg = 90;
constexpr int64_t kShardBytes = int64_t{32} << 20;  // A shard is collected in memory.

// Fills in what `spec` leaves open, and gives the simulation behind the dataset that it names.
v1::SimulateSpec TakeAfter(const v1::Dataset& like, v1::ImportDatasetSpec& spec) {
  Require(!like.has_observation(), "{} is observed; name the dataset beneath it, {}", like.name(),
          like.observation().dataset());
  const v1::SimulateSpec* simulation = SimulationBehind(like);
  Require(simulation != nullptr, "{} was imported, so how it was simulated is not known",
          like.name());
  const auto require_same = [&](bool same, const char* what) {
    Require(same, "these maps are not like {}: they differ in {}", like.name(), what);
  };
  const v1::TauConvention convention = simulation->tau_convention();
  if (spec.tau_convention() == v1::TAU_CONVENTION_UNSPECIFIED) spec.set_tau_convention(convention);
  if (spec.geometry() == v1::GEOMETRY_UNSPECIFIED) spec.set_geometry(GeometryOf(like));
  require_same(spec.side() == like.side(), "their pixels");
  require_same(SameField(spec.field_deg(), like.field_deg()), "their field");
  require_same(spec.tau_convention() == convention, "their convention for τ");
  require_same(spec.geometry() == GeometryOf(like), "their geometry");
  return *simulation;
}

v1::Dataset Describe(v1::ImportDatasetSpec spec, Store& store) {
  Require(spec.count() >= 1 && spec.count() <= kMaxMaps, "a dataset has 1 to {} maps, not {}",
          kMaxMaps, spec.count());
  Require(spec.side() >= kMinSide && spec.side() <= kMaxMapSide,
          "a dataset's maps have {} to {} pixels a side, not {}", kMinSide, kMaxMapSide,
          spec.side());
  Require(spec.field_deg() > 0 && spec.field_deg() <= kMaxFieldDeg,
          "the field must be above 0° and at most {}°, not {}°", kMaxFieldDeg, spec.field_deg());
  Require(v1::Geometry_IsValid(spec.geometry()), "this server does not know that geometry");
  Require(spec.source().size() <= kMaxSourceBytes, "the maps' source is too long");
  v1::Dataset dataset;
  if (spec.has_like())
    *dataset.mutable_imported_like() = TakeAfter(store.GetDataset(spec.like()), spec);
  dataset.set_name(spec.name());
  dataset.set_side(spec.side());
  dataset.set_field_deg(spec.field_deg());
  dataset.set_tau_convention(spec.tau_convention() == v1::TAU_CONVENTION_UNSPECIFIED
                                 ? "convention not stated"
                                 : ToCore(spec.tau_convention()).Description());
  dataset.set_code_version(CodeVersion());
  *dataset.mutable_imported() = spec;
  *dataset.mutable_tau() = MakeRange(1, 0);
  return dataset;
}

}  // namespace

DatasetImport::DatasetImport(const v1::ImportDatasetSpec& spec, Catalog& catalog)
    : catalog_(&catalog),
      dataset_(Describe(spec, catalog.store())),
      scratch_(catalog.folder()),
      shard_(spec.side()) {
  *job_.mutable_import_dataset() = dataset_.imported();
  catalog.RequireName(job_);
  catalog.scheduler().RequireDisk(spec.count() * ShardWriter::BytesPerMap(spec.side()));
}

void DatasetImport::Add(const v1::LabelledMap& map) {
  const int64_t index = dataset_.count();
  const int side = dataset_.side();
  Require(index < dataset_.imported().count(), "more than the {} maps announced arrived", index);
  Require(map.pixels().size() == sizeof(float) * side * side,
          "map {} has {} bytes, which is not {} × {} float32", index, map.pixels().size(), side,
          side);
  Require(map.tau() > 0 && map.tau() < 1, "map {} has τ = {}, which is not between 0 and 1", index,
          map.tau());
  const std::vector<float> pixels = ReadPixels(map.pixels(), map.units(), side, index);
  const uint64_t seed = map.has_seed() ? map.seed() : Fingerprint(std::as_bytes(std::span(pixels)));
  shard_.Add(pixels, map.tau(), seed);
  seeds_.insert(seed);
  dataset_.set_count(index + 1);
  *dataset_.mutable_tau() = MakeRange(std::min(dataset_.tau().low(), map.tau()),
                                      std::max(dataset_.tau().high(), map.tau()));
  if (++maps_in_shard_ * ShardWriter::BytesPerMap(side) >= kShardBytes) WriteShard();
}

void DatasetImport::WriteShard() {
  AwaitShard();
  written_ =
      std::async(std::launch::async,
                 [file = scratch_.File(dataset_.shards()),
                  shard = std::exchange(shard_, ShardWriter(dataset_.side(), maps_in_shard_))] {
                   PublishWith(file, [&](const std::filesystem::path& partial) {
                     shard.Write(partial, {.code_version = CodeVersion()});
                   });
                   return static_cast<int64_t>(std::filesystem::file_size(file));
                 });
  maps_in_shard_ = 0;
  dataset_.set_shards(dataset_.shards() + 1);
}

void DatasetImport::AwaitShard() {
  if (written_.valid()) dataset_.set_bytes(dataset_.bytes() + written_.get());
}

v1::Dataset DatasetImport::Finish() {
  Require(dataset_.count() == dataset_.imported().count(), "only {} of {} maps arrived",
          dataset_.count(), dataset_.imported().count());
  if (maps_in_shard_ > 0) WriteShard();
  AwaitShard();
  dataset_.set_imported_boxes(std::ssize(seeds_));
  *dataset_.mutable_created() = Now();
  const auto place = [&](int64_t job_id) {
    const DataFolder& folder = catalog_->folder();
    for (int shard = 0; shard < dataset_.shards(); ++shard)
      Publish(scratch_.File(shard), folder.Shard(job_id, shard));
    dataset_.set_job_id(job_id);
    folder.WriteManifest(dataset_);
    v1::JobResult result;
    *result.mutable_dataset() = dataset_;
    return result;
  };
  return catalog_->Add(job_, place).dataset();
}

}  // namespace ksztau::server
