#include "node/check.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/timing.h"
#include "core/nn/check.h"
#include "core/sim/tensor/check.h"
#include "core/sim/tensor/simulator.h"
#include "core/train/trainer.h"

namespace ksztau::node {
namespace {

namespace fs = std::filesystem;

constexpr double kBoxMpcH = 2000;

bool Report(bool passed, const std::string& what) {
  fmt::println("{}  {}", passed ? "ok    " : "FAILED", what);
  return passed;
}

bool CheckMap(const Device& device, const BoxSpec& box) {
  const MapSpec spec{.seed = 1, .reionization = kTypicalReionization};
  const std::unique_ptr<Simulator> simulator = NewTensorSimulator(box, device);
  const SimulatedMap map = simulator->Simulate(spec);
  const SimulatedMap again = simulator->Simulate(spec);
  const bool repeats = again.ksz == map.ksz && again.tau == map.tau;
  const Difference difference = Compare(map, NewTensorSimulator(box, {})->Simulate(spec));
  return Report(repeats && difference.IsSmall(box.grid),
                fmt::format("{0}x{1}x{1} {2}: {3}{4}", box.grid.n_los, box.grid.n_side,
                            box.geometry == Geometry::kSky ? "sky" : "paper",
                            difference.Description(), repeats ? "" : "; it does not repeat"));
}

// The host would take too long at this size, where offsets pass 32 bits. So the history must be
// that of docs/physics.md, and the RMS that of CpuSimulator's map with the same seed.
bool CheckFullSize(const Device& gpu) {
  constexpr double kFullRms = 2.058477e-6;
  const BoxSpec box{.grid = PresetGrid("full")};
  if (GpuSimulatorBytes(box, 1) > gpu.memory_bytes) return true;
  MapSpec spec{.seed = 1, .reionization = kTypicalReionization};
  spec.reionization.b0 = 0.45;
  const SimulatedMap map = NewTensorSimulator(box, gpu)->Simulate(spec);
  const double rms =
      std::sqrt(std::inner_product(map.ksz.begin(), map.ksz.end(), map.ksz.begin(), 0.0) /
                static_cast<double>(map.ksz.size()));
  return Report(std::abs(map.zre_std / 0.940 - 1) < 0.005 &&
                    std::abs(map.tau - 0.05993) < 0.00005 && std::abs(rms / kFullRms - 1) < 1e-3,
                fmt::format("1024x1024x1024: std z_re {:.4f}, τ {:.5f}, RMS {:.5e}", map.zre_std,
                            map.tau, rms));
}

SwinShape SwinTiny() { return SwinShapeOf(MakeRecipe("paper-posthoc", {}), 224); }

bool CheckSwin(const Device& device, bool bf16) {
  const auto [features, gradients] = CompareSwinWithHost(SwinTiny(), device, bf16);
  return Report(features < (bf16 ? 3e-2 : 1e-4) && gradients < (bf16 ? 3e-2 : 1e-4),
                fmt::format("Swin-T in {}: features differ by {:.1e}, gradients by {:.1e}",
                            bf16 ? "bf16" : "fp32", features, gradients));
}

void BenchmarkSwin(const Device& device) {
  fmt::println("Swin-T, in milliseconds an image:");
  for (const bool bf16 : {false, true}) {
    if (bf16 && !device.HasBf16()) continue;
    for (const int64_t batch : {1, device.IsGpu() ? 128 : 16}) {
      fmt::println("{} batch {:3} {:8.3f}", bf16 ? "bf16" : "fp32", batch,
                   1e3 * SwinSecondsPerImage(SwinTiny(), device, bf16, batch));
    }
  }
}

// Trains on the device, then predicts with that model on both.
bool CheckModel(const Device& device, const fs::path& file) {
  DatasetSpec dataset;
  dataset.box.grid = {.n_los = 32, .n_side = 32, .box_mpc_h = kBoxMpcH};
  dataset.count = 60;
  ShardWriter shard(dataset.box.grid.n_side);
  NewTensorSimulator(dataset.box, device)->Simulate(DrawMaps(dataset), 1, [&](const auto& map) {
    shard.Add(map);
  });
  shard.Write(file, {});
  const MapSet maps({&file, 1});
  fs::remove(file);

  const TrainingSpec spec{.recipe_name = "hybrid",
                          .settings = {{"patch", "4"}, {"window", "4"}, {"epochs", "3"}}};
  const std::optional<Model> model = Train(maps, spec, {.device = device});
  if (!model) return Report(false, "training paused");
  model->Save(file);
  const Prediction found = Model::Load(file, device).Predict({&maps[0].ksz, 1})[0];
  const Prediction expected = Model::Load(file).Predict({&maps[0].ksz, 1})[0];
  fs::remove(file);
  const double shift =
      std::hypot(found.tau - expected.tau, found.sigma - expected.sigma) / expected.sigma;
  return Report(shift < 0.05, fmt::format("a model's τ and σ differ by {:.1e} σ", shift));
}

}  // namespace

bool Check(const Device& device, int largest) {
  fmt::println("The device {} against the host:", device.name);
  bool passed = true;
  for (const auto& [n_los, n_side] :
       {std::pair{48, 48}, {101, 37}, {1024, 128}, {4096, 64}, {256, 256}, {360, 360}}) {
    if (n_side > largest) continue;
    for (const Geometry geometry : {Geometry::kSky, Geometry::kPaper}) {
      passed &= CheckMap(device, {.grid = {.n_los = n_los, .n_side = n_side, .box_mpc_h = kBoxMpcH},
                                  .geometry = geometry});
    }
  }
  if (device.IsGpu()) passed &= CheckFullSize(device);
  passed &= CheckSwin(device, /*bf16=*/false);
  if (device.HasBf16()) passed &= CheckSwin(device, /*bf16=*/true);
  const fs::path scratch = fs::temp_directory_path() / fmt::format("ksztau-check-{}", getpid());
  return CheckModel(device, scratch) && passed;
}

void Benchmark(const Device& device, const std::vector<int>& sizes) {
  constexpr int kMapsPerBox = 4;
  fmt::println("Seconds a map on the device {}:", device.name);
  fmt::println("grid     alone  {} to a box  std z_re  estimate (GiB)", kMapsPerBox);
  for (const int n : sizes) {
    DatasetSpec dataset;
    dataset.box.grid = {.n_los = n, .n_side = n, .box_mpc_h = kBoxMpcH};
    Validate(dataset);
    const auto fits = [&](int maps) {
      return !device.IsGpu() || GpuSimulatorBytes(dataset.box, maps) <= device.memory_bytes;
    };
    const double gib = static_cast<double>(TensorSimulatorPeakBytes(dataset.box, 1)) / 0x1p30;
    if (!fits(1)) {
      fmt::println("{:4}  does not fit {:34.2f}", n, gib);
      continue;
    }
    const std::unique_ptr<Simulator> simulator = NewTensorSimulator(dataset.box, device);
    const std::vector box(kMapsPerBox, MapSpec{.seed = 1, .reionization = kTypicalReionization});
    const double zre_std = simulator->Simulate(box[0]).zre_std;
    const double alone = MedianSeconds([&] { simulator->Simulate(box[0]); });
    const double shared = MedianSeconds(
        [&] { simulator->Simulate(box, MapsPerPass(kMapsPerBox, fits), [](const auto&) {}); });
    fmt::println("{:4} {:9.4f} {:11.4f} {:9.4f} {:15.2f}", n, alone, shared / kMapsPerBox, zre_std,
                 gib);
  }
  BenchmarkSwin(device);
}

}  // namespace ksztau::node
