#include "core/train/trainer.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/train/metrics.h"
#include "core/train/split.h"
#include "tests/support/temp_folder.h"
#include "tests/support/throws.h"
#include "tests/support/toy_maps.h"

namespace ksztau {
namespace {

const Settings kSmallHybrid = {{"patch", "4"}, {"width", "8"}, {"window", "2"}, {"epochs", "15"}};

class TrainerTest : public testing::Test {
 protected:
  TrainerTest() { SetTensorThreads(1); }

  Model Fit(const MapSet& maps, const char* recipe, const Settings& settings) {
    curve_.clear();
    return Train(maps,
                 {.recipe_name = recipe,
                  .settings = settings,
                  .seed = 1,
                  .field_deg = 2,
                  .code_version = "test",
                  .dataset = "{}"},
                 {.on_epoch =
                      [&](const EpochRecord& record) { curve_.push_back(record.validation_loss); }})
        .value();
  }

  static Prediction PredictOne(const Model& model, std::span<const float> map) {
    return model.Predict({&map, 1})[0];
  }

  void ExpectAccurateAndCalibrated(const Model& model) {
    const MapSet fresh = ToyMaps(folder_ / "fresh", 500, 2);
    std::vector<std::span<const float>> pixels;
    std::vector<double> tau;
    for (int64_t i = 0; i < fresh.size(); ++i) {
      pixels.push_back(fresh[i].ksz);
      tau.push_back(fresh[i].tau);
    }
    const std::vector<Prediction> predictions = model.Predict(pixels);
    const Metrics metrics = Score(predictions, tau);
    EXPECT_LT(metrics.rmse, 0.0016);  // The prior's spread is 0.0058.
    EXPECT_NEAR(metrics.chi2 / 500, 1, 3 * std::sqrt(2.0 / 500 + 2.0 / 90));
    EXPECT_LE(std::ranges::count_if(predictions,
                                    [](const Prediction& p) { return !p.objection.empty(); }),
              5);
  }

  TempFolder folder_;
  MapSet maps_ = ToyMaps(folder_ / "maps", 600, 1);
  std::vector<double> curve_;
};

TEST_F(TrainerTest, HybridLearnsWithAnHonestErrorBar) {
  ExpectAccurateAndCalibrated(Fit(maps_, "hybrid", kSmallHybrid));
}

TEST_F(TrainerTest, SpectrumLearnsWithAKroneckerPosterior) {
  ExpectAccurateAndCalibrated(Fit(maps_, "spectrum", {{"laplace", "kron"}}));
}

TEST_F(TrainerTest, StrongDecayDoesNotMakeAFewMapsDiverge) {
  const Model model = Fit(ToyMaps(folder_ / "few", 50, 3), "spectrum", {{"lr", "0.1"}});
  EXPECT_LT(model.card().validation_rmse, 0.004);
}

TEST_F(TrainerTest, KeepsTheBestEpoch) {
  const Model model = Fit(maps_, "spectrum", {{"epochs", "30"}});
  const auto best = std::ranges::min_element(curve_);
  EXPECT_EQ(model.card().best_epoch, best - curve_.begin() + 1);
  EXPECT_NEAR(model.card().validation_rmse, std::sqrt(*best) * model.card().tau_std, 1e-7);
}

TEST_F(TrainerTest, ASavedModelPredictsTheSame) {
  const Model model = Fit(maps_, "hybrid", kSmallHybrid);
  model.Save(folder_ / "model");
  const Model loaded = Model::Load(folder_ / "model");
  EXPECT_EQ(PredictOne(loaded, maps_[0].ksz).tau, PredictOne(model, maps_[0].ksz).tau);
  EXPECT_NEAR(PredictOne(loaded, maps_[0].ksz).sigma, PredictOne(model, maps_[0].ksz).sigma, 1e-12);
}

TEST_F(TrainerTest, APausedRunGoesOnToTheSameModel) {
  Fit(maps_, "hybrid", kSmallHybrid).Save(folder_ / "straight");
  const std::vector<double> straight = curve_;
  const TrainingSpec spec{"hybrid", kSmallHybrid, 1, 2, "test", "{}"};
  const TrainingControl control{
      .checkpoint = folder_ / "checkpoint",
      .on_epoch = [&](const EpochRecord& record) { curve_.push_back(record.validation_loss); },
      .should_pause = [](const EpochRecord& record) { return record.epoch % 5 == 0; }};
  // Neither a damaged checkpoint nor another run's may count.
  Spill(control.checkpoint, "damaged");
  TrainingSpec other = spec;
  other.seed = 2;
  ASSERT_FALSE(Train(maps_, other, control));
  for (int pause = 0; pause < 3; ++pause) ASSERT_FALSE(Train(maps_, spec, control));
  curve_.clear();
  Train(maps_, spec, control).value().Save(folder_ / "resumed");
  EXPECT_EQ(curve_, straight);
  EXPECT_TRUE(Slurp(folder_ / "resumed") == Slurp(folder_ / "straight"));
}

TEST_F(TrainerTest, TestMapsDecideNothing) {
  const Split split = SplitByBox(maps_, Recipe{}, 1);
  Random random(1, RandomStream::kModes);
  ShardWriter writer(kToySide);
  for (int64_t i = 0; i < maps_.size(); ++i) {
    SimulatedMap map = ToyMap(maps_[i].spec.seed, random);
    if (std::ranges::binary_search(split.test, i)) {
      map.tau = 0.5;
      map.ksz[0] = 1;
    }
    writer.Add(map);
  }
  const std::filesystem::path spoiled = folder_ / "spoiled";
  writer.Write(spoiled, {"test"});

  const Model model = Fit(maps_, "hybrid", kSmallHybrid);
  model.Save(folder_ / "a");
  Fit(MapSet({&spoiled, 1}), "hybrid", kSmallHybrid).Save(folder_ / "b");
  EXPECT_TRUE(Slurp(folder_ / "a") == Slurp(folder_ / "b"));
  EXPECT_FALSE(model.HasSeen(maps_[split.test[0]].spec.seed));
  EXPECT_TRUE(model.HasSeen(maps_[split.validation[0]].spec.seed));
}

TEST_F(TrainerTest, FlipsTransposesAndOffsetsDoNotMoveTau) {
  const Model model = Fit(maps_, "hybrid", kSmallHybrid);
  std::vector<float> turned(maps_[0].ksz.size());
  for (int i = 0; i < kToySide * kToySide; ++i) {
    turned[i] = maps_[0].ksz[(i % kToySide) * kToySide + kToySide - 1 - i / kToySide] + 3e-6F;
  }
  EXPECT_NEAR(PredictOne(model, turned).tau, PredictOne(model, maps_[0].ksz).tau, 1e-6);
}

TEST_F(TrainerTest, ObjectsToMapsThatArePlainlyWrong) {
  const Model model = Fit(maps_, "spectrum", {});
  const auto objection = [&](float gain) {
    std::vector<float> map(maps_[0].ksz.begin(), maps_[0].ksz.end());
    for (float& pixel : map) pixel *= gain;
    return PredictOne(model, map).objection;
  };
  EXPECT_EQ(objection(1), "");
  EXPECT_THAT(objection(1e6), testing::HasSubstr("far more power"));
  EXPECT_THAT(objection(1e38), testing::HasSubstr("far more power"));
  EXPECT_THAT(objection(1e-6), testing::HasSubstr("far less power"));
  EXPECT_THAT(objection(0), testing::HasSubstr("blank"));
  std::vector<float> masked(maps_[0].ksz.begin(), maps_[0].ksz.end());
  std::fill_n(masked.begin(), kToySide, 0);
  EXPECT_THAT(PredictOne(model, masked).objection, testing::HasSubstr("blank row"));
}

TEST_F(TrainerTest, RefusesMapsThatAllHaveOneTau) {
  Random random(1, RandomStream::kModes);
  ShardWriter writer(kToySide);
  for (int i = 0; i < 60; ++i) {
    SimulatedMap map = ToyMap(i, random);
    map.tau = 0.06;
    writer.Add(map);
  }
  const std::filesystem::path flat = folder_ / "flat";
  writer.Write(flat, {"test"});
  EXPECT_REFUSAL(Fit(MapSet({&flat, 1}), "spectrum", {}), InvalidInput, "nothing to learn");
}

}  // namespace
}  // namespace ksztau
