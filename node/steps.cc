#include "node/steps.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/version.h"
#include "core/io/files.h"
#include "core/io/sharding.h"
#include "core/sim/tensor/check.h"
#include "core/sim/tensor/simulator.h"
#include "core/train/evaluation.h"

namespace ksztau::node {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr const char* kDataset = "dataset.json";
constexpr const char* kSettings = "settings.json";
constexpr const char* kCheckpoint = "checkpoint.safetensors";
constexpr const char* kModel = "model.safetensors";
constexpr const char* kPredictions = "predictions.json";
constexpr const char* kMetrics = "metrics.json";

fs::path Shard(const fs::path& folder, size_t number) {
  return folder / fmt::format("shard-{:06}.safetensors", number);
}

fs::path Tokens(const fs::path& folder, int64_t part) {
  return folder / fmt::format("tokens-{}.safetensors", part);
}

FolderLock Lock(const fs::path& folder) { return {folder / "ksztau.lock", "ksztau-node"}; }

// As the API's Dataset, which is how a model describes its training maps.
json Describe(const DatasetSpec& spec, size_t shards) {
  const auto range = [](Range r) { return json{{"low", r.low}, {"high", r.high}}; };
  const BoxSpec& box = spec.box;
  return {{"count", spec.count},
          {"side", box.grid.n_side},
          {"field_deg", box.FieldDeg()},
          {"tau_convention", box.tau_convention.Description()},
          {"shards", shards},
          {"simulation",
           {{"count", spec.count},
            {"maps_per_box", spec.maps_per_box},
            {"seed", spec.seed},
            {"grid", {{"los", box.grid.n_los}, {"side", box.grid.n_side}}},
            {"box_mpc_h", box.grid.box_mpc_h},
            {"zbar", range(spec.prior.zbar)},
            {"alpha", range(spec.prior.alpha)},
            {"k0", range(spec.prior.k0_h_mpc)},
            {"b0", spec.prior.b0},
            {"geometry", box.geometry == Geometry::kSky ? "GEOMETRY_SKY" : "GEOMETRY_PAPER"}}}};
}

// A node has no options for these, but a model states them with its results.
json WithDefaultPhysics(json dataset) {
  const BoxSpec box;
  const Cosmology& cosmology = box.cosmology;
  dataset["simulation"]["redshift"] = {{"low", box.z_near}, {"high", box.z_far}};
  dataset["simulation"]["cosmology"] = {{"omega_m", cosmology.omega_m},
                                        {"omega_b", cosmology.omega_b},
                                        {"h", cosmology.h},
                                        {"sigma8", cosmology.sigma8},
                                        {"helium_fraction", cosmology.helium_fraction}};
  return dataset;
}

json ReadDataset(const fs::path& folder) {
  Require(fs::exists(folder / kDataset), "{} holds no maps; run simulate first", folder.string());
  return json::parse(ReadFile(folder / kDataset));
}

MapSet ReadMaps(const fs::path& folder, const json& dataset) {
  std::vector<fs::path> shards;
  for (size_t i = 0; i < dataset.at("shards"); ++i) {
    Require(fs::exists(shards.emplace_back(Shard(folder, i))),
            "the maps in {} are unfinished; run simulate again", folder.string());
  }
  return MapSet(shards);
}

}  // namespace

bool Deadline::LeavesRoom() {
  // Fitting the error bar takes about as long as three epochs.
  constexpr int kPieces = 4;
  const Clock::time_point now = Clock::now();
  return now + kPieces * (now - std::exchange(last_, now)) < end_;
}

bool SimulateStep(Workplace place, const DatasetSpec& spec) {
  const auto& [folder, device, deadline] = place;
  Validate(spec);
  const auto fits = [&](int maps) {
    return !device.IsGpu() || GpuSimulatorBytes(spec.box, maps) <= device.memory_bytes;
  };
  Require(fits(1), "one map needs {:.1f} GiB, which the {} does not have",
          static_cast<double>(GpuSimulatorBytes(spec.box, 1)) / 0x1p30, device.name);
  const std::vector<MapRun> shards = CutIntoShards(spec, device.IsGpu());
  const json dataset = Describe(spec, shards.size());

  fs::create_directories(folder);
  const bool begun = fs::exists(folder / kDataset);
  Require(begun ? ReadDataset(folder) == dataset : fs::is_empty(folder),
          "{} holds other work; repeat the options that began it, or name a new folder",
          folder.string());
  if (!begun) PublishContents(folder / kDataset, dataset.dump());
  const FolderLock lock = Lock(folder);

  if (device.IsGpu()) RequireAgreesWithHost(device);
  const std::unique_ptr<Simulator> simulator = NewTensorSimulator(spec.box, device);
  const std::vector<MapSpec> maps = DrawMaps(spec);
  for (size_t i = 0; i < shards.size(); ++i) {
    if (fs::exists(Shard(folder, i))) continue;
    const auto [first, count] = shards[i];
    ShardWriter shard(spec.box.grid.n_side, count);
    simulator->Simulate(std::span(maps).subspan(first, count), MapsPerPass(spec.maps_per_box, fits),
                        [&](const SimulatedMap& map) { shard.Add(map); });
    PublishWith(Shard(folder, i), [&](const fs::path& partial) {
      shard.Write(partial, {.code_version = CodeVersion(), .device = device.name});
    });
    fmt::println(stderr, "{} of {} maps", first + count, spec.count);
    if (!place.deadline.LeavesRoom() && i + 1 < shards.size()) return false;
  }
  return true;
}

bool TrainStep(Workplace place, TrainingSpec spec) {
  const fs::path& folder = place.folder;
  const json dataset = ReadDataset(folder);
  const FolderLock lock = Lock(folder);
  const MapSet maps = ReadMaps(folder, dataset);
  const Recipe recipe = RecipeForMaps(spec.recipe_name, spec.settings, maps.side());
  json settings = SettingsOf(recipe);
  settings["weights"] = spec.weights_source;
  for (const fs::path& work : {folder / kModel, folder / kCheckpoint, Tokens(folder, 0)}) {
    Require(!fs::exists(work) || json::parse(ReadFile(folder / kSettings)) == settings,
            "{} has other settings or weights; repeat those, or move it away to train another",
            work.string());
  }
  if (fs::exists(folder / kModel)) return true;
  PublishContents(folder / kSettings, settings.dump());
  spec.seed = dataset.at("simulation").at("seed");
  spec.field_deg = dataset.at("field_deg");
  spec.code_version = CodeVersion();
  spec.dataset = WithDefaultPhysics(dataset).dump();
  const CachePlan plan = PlanCache({&recipe, 1}, maps.side(), maps.size());
  // Parts without the first are another run's.
  const bool begun = fs::exists(Tokens(folder, 0));
  std::vector<fs::path> cache;
  for (int64_t part = 0; part < plan.parts; ++part) {
    cache.push_back(Tokens(folder, part));
    if (!begun) fs::remove(cache.back());
  }
  for (int64_t part = 0; part < plan.parts; ++part) {
    if (fs::exists(Tokens(folder, part))) continue;
    PublishWith(Tokens(folder, part), [&](const fs::path& partial) {
      CacheTokens(maps, spec, plan, part, place.device, partial);
    });
    fmt::println(stderr, "{} of {} parts of the token cache", part + 1, plan.parts);
    if (!place.deadline.LeavesRoom()) return false;
  }
  const std::optional<Model> model =
      Train(maps, spec,
            {.device = place.device,
             .checkpoint = folder / kCheckpoint,
             .token_cache = cache,
             .should_pause = [&](const EpochRecord& record) {
               fmt::println(stderr, "epoch {}: validation loss {:.4f}", record.epoch,
                            record.validation_loss);
               return !place.deadline.LeavesRoom();
             }});
  if (!model) return false;
  for (const char* of_earlier_model : {kMetrics, kPredictions})
    fs::remove(folder / of_earlier_model);
  PublishWith(folder / kModel, [&](const fs::path& partial) { model->Save(partial); });
  fs::remove(folder / kCheckpoint);
  for (const fs::path& part : cache) fs::remove(part);
  return true;
}

void EvaluateStep(const Workplace& place) {
  const fs::path& folder = place.folder;
  Require(fs::exists(folder / kModel), "{} holds no model; run train first", folder.string());
  json result = json::parse(Evaluate(Model::Load(folder / kModel, place.device),
                                     ReadMaps(folder, ReadDataset(folder)), "{}", [](double) {}));
  PublishContents(folder / kPredictions, result.at("predictions").dump() + '\n');
  result.erase("predictions");
  const std::string metrics = result.dump(2);
  PublishContents(folder / kMetrics, metrics + '\n');
  fmt::println("{}", metrics);
}

}  // namespace ksztau::node
