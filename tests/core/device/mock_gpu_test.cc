// All that runs on a GPU, on the one of tests/support/mock_gpu.cc.

#include <ATen/ATen.h>

#include "core/device/torch_device.h"
#include "core/sim/tensor/check.h"
#include "core/train/trainer.h"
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

TEST(MockGpu, TrainsResumesAndPredicts) {
  const TempFolder folder;
  const MapSet maps = ToyMaps(folder / "maps", 60, 1);
  const TrainingSpec spec{.recipe_name = "hybrid",
                          .settings = {{"patch", "4"}, {"window", "2"}, {"epochs", "2"}}};
  const TrainingControl control{.device = kGpu,
                                .checkpoint = folder / "checkpoint",
                                .should_pause = [](const auto& epoch) { return epoch.epoch == 1; }};
  ASSERT_FALSE(Train(maps, spec, control));
  Train(maps, spec, control).value().Save(folder / "model");
  const Prediction found = Model::Load(folder / "model", kGpu).Predict({&maps[0].ksz, 1})[0];
  const Prediction expected = Model::Load(folder / "model").Predict({&maps[0].ksz, 1})[0];
  EXPECT_NEAR(found.tau, expected.tau, 1e-7);
  EXPECT_NEAR(found.sigma, expected.sigma, 1e-7);
}

}  // namespace
}  // namespace ksztau
