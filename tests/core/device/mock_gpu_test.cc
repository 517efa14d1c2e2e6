// All that runs on a GPU, on the one of tests/support/mock_gpu.cc.

#include <ATen/ATen.h>

#include "core/device/torch_device.h"
#include "core/nn/check.h"
#include "core/sim/tensor/check.h"
#include "core/sky/cosine.h"
#include "core/train/trainer.h"
#include "tests/support/small_paper.h"
#include "tests/support/temp_folder.h"
#include "tests/support/throws.h"
#include "tests/support/toy_maps.h"

namespace ksztau {
namespace {

const Device kGpu{.gpu_index = 0, .name = "mock"};

TEST(MockGpu, RefusesToMixDevices) {
  EXPECT_REFUSAL(at::ones({2}, ToTorch(kGpu)) + at::ones({2}), c10::Error, "two devices");
}

TEST(MockGpu, Simulates) { EXPECT_NO_THROW(RequireAgreesWithHost(kGpu)); }

// Attention there is made of LibTorch's operations, so this also checks the host's own backward
// pass.
TEST(MockGpu, HasTheHostsSwin) {
  for (const int64_t window : {3, 7, 8}) {
    const SwinShape shape{
        .side = 41, .patch = 2, .width = 20, .window = window, .depths = {2, 2}, .heads = {1, 1}};
    const SwinDifference exact = CompareSwinWithHost(shape, kGpu, /*bf16=*/false);
    EXPECT_LT(std::max(exact.features, exact.gradients), 1e-5) << window;
    const SwinDifference reduced = CompareSwinWithHost(shape, kGpu, /*bf16=*/true);
    EXPECT_LT(std::max(reduced.features, reduced.gradients), 0.02) << window;
  }
}

TEST(MockGpu, TrainsThePapersRecipesFromACache) {
  const TempFolder folder;
  const MapSet maps = ToyMaps(folder / "maps", 60, 1);
  for (const char* name : {"paper-posthoc", "paper-online"}) {
    const TrainingSpec spec = SmallPaperSpec(
        name, {{"epochs", "2"}, {"burn_in", "1"}, {"dropout", "0"}, {"precision", "fp32"}});
    const Recipe recipe = MakeRecipe(name, spec.settings);
    CacheTokens(maps, spec, PlanCache({&recipe, 1}, kToySide, maps.size()), 0, kGpu,
                folder / "cache");
    const Model found =
        Finished(Train(maps, spec, {.device = kGpu, .token_cache = {folder / "cache"}}));
    EXPECT_NEAR(found.card().validation_rmse,
                Finished(Train(maps, spec, {})).card().validation_rmse, 1e-6);
  }
}

TEST(MockGpu, HasTheHostsCosineTransform) {
  CosineTransform transform(210);
  const at::Tensor maps = at::arange(210 * 210).sin().view({1, 210, 210});
  const at::Tensor expected = transform.ToModes(maps);
  transform.to(ToTorch(kGpu));
  const at::Tensor modes = transform.ToModes(maps.to(ToTorch(kGpu)));
  EXPECT_TRUE(at::allclose(modes.cpu(), expected, 0, 1e-3));
  EXPECT_TRUE(at::allclose(transform.ToMaps(modes).cpu(), maps, 0, 1e-3));
}

TEST(MockGpu, SolvesRidge) {
  const TempFolder folder;
  const MapSet maps = ToyMaps(folder / "maps", 60, 1);
  const TrainingSpec spec{
      .recipe_name = "ridge", .settings = {{"decorrelate", "true"}}, .field_deg = 2};
  EXPECT_NEAR(Finished(Train(maps, spec, {.device = kGpu})).card().validation_rmse,
              Finished(Train(maps, spec, {})).card().validation_rmse, 1e-6);
}

TEST(MockGpu, TrainsResumesAndPredicts) {
  const TempFolder folder;
  const MapSet maps = ToyMaps(folder / "maps", 60, 1);
  const TrainingSpec spec{
      .recipe_name = "hybrid",
      .settings = {{"patch", "4"}, {"window", "2"}, {"epochs", "2"}, {"whiten", "true"}},
      .field_deg = 2};
  const TrainingControl control{.device = kGpu,
                                .checkpoint = folder / "checkpoint",
                                .should_pause = [](const auto& epoch) { return epoch.epoch == 1; }};
  ASSERT_FALSE(Train(maps, spec, control));
  Finished(Train(maps, spec, control)).Save(folder / "model");
  const Prediction found = Model::Load(folder / "model", kGpu).Predict({&maps[0].ksz, 1})[0];
  const Prediction expected = Model::Load(folder / "model").Predict({&maps[0].ksz, 1})[0];
  EXPECT_NEAR(found.tau, expected.tau, 1e-7);
  EXPECT_NEAR(found.sigma, expected.sigma, 1e-7);
}

}  // namespace
}  // namespace ksztau
