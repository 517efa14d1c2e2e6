// Times ksztau's side of against_pytorch.py, and prints the seconds.
//
//   learning_bench inference BATCH fp32|bf16    for one image through Swin-T
//   learning_bench finetune WEIGHTS EPOCHS      two blocks, on 64 + 16 maps, from loading on
//   learning_bench online HEAD                  for one epoch on 700 maps
//   learning_bench posterior                    the paper's head on 700 maps; then the peak in GiB

#include <torch/utils.h>

#include "core/base/timing.h"
#include "core/io/files.h"
#include "core/nn/check.h"
#include "core/train/examples.h"
#include "core/train/fit.h"
#include "core/train/head_laplace.h"
#include "tests/support/temp_folder.h"

namespace ksztau {
namespace {

constexpr int64_t kMaps = 700;
constexpr int64_t kFeatures = 768;

double Seconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double FineTune(const std::string& weights, const std::string& epochs) {
  constexpr int kSide = 256;
  const TempFolder folder;
  ShardWriter writer(kSide);
  for (int i = 0; i < 80; ++i) {
    const at::Tensor pixels = 1e-6 * at::randn({kSide * kSide});
    SimulatedMap map;
    map.spec.seed = i;
    map.tau = 0.05 + 1e-4 * i;
    map.ksz.assign(pixels.data_ptr<float>(), pixels.data_ptr<float>() + pixels.numel());
    map.history.by_mass = map.history.by_volume = std::vector<double>(IonizationHistory::kSamples);
    writer.Add(map);
  }
  const std::filesystem::path shard = folder / "maps";
  writer.Write(shard, {"bench"});
  const MapSet maps({&shard, 1});
  const TrainingSpec spec{.recipe_name = "paper-posthoc",
                          .settings = {{"epochs", epochs},
                                       {"patience", "0"},
                                       {"views", "1"},
                                       {"validation_fraction", "0.2"},
                                       {"test_fraction", "0"}},
                          .weights = weights};
  const Recipe recipe = MakeRecipe(spec.recipe_name, spec.settings);
  return Seconds([&] {
    CacheTokens(maps, spec, PlanCache({&recipe, 1}, kSide, maps.size()), 0, {}, folder / "cache");
    RunEpochs(maps, spec, {.checkpoint = folder / "checkpoint", .token_cache = {folder / "cache"}});
  });
}

// A head, and features that tell its targets in part.
Lesson LessonFor(const Recipe& recipe) {
  const at::Tensor features = at::randn({kMaps, kFeatures});
  const at::Tensor targets = features.slice(1, 0, 9).sum(1) / 3 + 0.3 * at::randn({kMaps});
  const auto all = [=] { return Batch{.features = features, .targets = targets}; };
  return {.head = Head(kFeatures, recipe.head, recipe.linear_path, recipe.dropout),
          .training_maps = kMaps,
          .training_batch =
              [=](std::span<const int64_t> maps, int /*view*/, int /*epoch*/) {
                return Batch{.features = Rows(features, maps), .targets = Rows(targets, maps)};
              },
          .all_training = all,
          .all_validation = all};
}

double OnlineEpoch(const std::string& head) {
  const Recipe recipe =
      MakeRecipe("paper-online", {{"head", head}, {"epochs", "5"}, {"burn_in", "0"}});
  return MedianSeconds([&] { FitWeights(LessonFor(recipe), recipe, {}); }) / recipe.epochs;
}

void FitPosterior() {
  const Recipe recipe = MakeRecipe("paper-posthoc", {{"epochs", "10"}});
  Lesson lesson = LessonFor(recipe);
  FitWeights(lesson, recipe, {});
  const auto [features, targets] = lesson.all_training();
  const double seconds = MedianSeconds([&] {
    HeadLaplace laplace(lesson.head, recipe, /*full=*/true, features);
    MaximiseEvidence(laplace.posterior(), laplace.Summarise(lesson.head(features) - targets));
  });
  // getrusage would count the memory of the program that started this one.
  const std::string status = ReadFile("/proc/self/status");
  const double peak_kib = std::stod(status.substr(status.find(':', status.find("VmHWM")) + 1));
  fmt::println("{:.3f} {:.3f}", seconds, peak_kib / 0x1p20);
}

void Run(const std::vector<std::string>& words) {
  torch::manual_seed(1);
  if (words.at(1) == "inference") {
    const SwinShape shape = SwinShapeOf(MakeRecipe("paper-posthoc", {}), 224);
    fmt::println("{:.5f}",
                 SwinSecondsPerImage(shape, {}, words.at(3) == "bf16", std::stoi(words.at(2))));
  } else if (words[1] == "finetune") {
    fmt::println("{:.3f}", FineTune(words.at(2), words.at(3)));
  } else if (words[1] == "online") {
    fmt::println("{:.4f}", OnlineEpoch(words.at(2)));
  } else {
    FitPosterior();
  }
}

}  // namespace
}  // namespace ksztau

// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char** argv) { ksztau::Run({argv, argv + argc}); }
