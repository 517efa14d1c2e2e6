#include "core/train/trainer.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/train/metrics.h"
#include "core/train/split.h"
#include "tests/support/small_paper.h"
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
    return Finished(Train(maps,
                          {.recipe_name = recipe,
                           .settings = settings,
                           .seed = 1,
                           .field_deg = 2,
                           .code_version = "test",
                           .dataset = "{}"},
                          {.on_epoch = [&](const EpochRecord& record) {
                            curve_.push_back(record.validation_loss);
                          }}));
  }

  static Prediction PredictOne(const Model& model, std::span<const float> map) {
    return model.Predict({&map, 1})[0];
  }

  void ExpectAccurateAndCalibrated(const Model& model) {
    const MapSet fresh = ToyMaps(folder_ / "fresh", 500, 2);
    std::vector<std::span<const float>> pixels;
    std::vector<double> tau;
    std::vector<uint64_t> boxes;
    for (int64_t i = 0; i < fresh.size(); ++i) {
      pixels.push_back(fresh[i].ksz);
      tau.push_back(fresh[i].tau);
      boxes.push_back(fresh[i].spec.seed);
    }
    const std::vector<Prediction> predictions = model.Predict(pixels);
    const Metrics metrics = Score(predictions, tau, boxes).value;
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

TEST_F(TrainerTest, RidgeIsCalibratedWithoutValidationMaps) {
  const Model model = Fit(ToyMaps(folder_ / "few", 120, 3, /*maps_per_box=*/2), "ridge", {});
  EXPECT_EQ(model.card().calibration_maps, model.card().training_maps);
  ExpectAccurateAndCalibrated(model);
}

TEST_F(TrainerTest, DecorrelatedBandsSurviveTheModelsFile) {
  Fit(ToyMaps(folder_ / "few", 120, 3, /*maps_per_box=*/2), "ridge",
      {{"decorrelate", "true"}, {"octaves", "2"}})
      .Save(folder_ / "model");
  ExpectAccurateAndCalibrated(Model::Load(folder_ / "model"));
}

TEST_F(TrainerTest, SpectrumLearnsWithAKroneckerPosterior) {
  ExpectAccurateAndCalibrated(Fit(maps_, "spectrum", {{"laplace", "kron"}}));
}

TEST_F(TrainerTest, EveryFormOfLaplaceIsCalibrated) {
  ExpectAccurateAndCalibrated(
      Fit(maps_, "spectrum", {{"epochs", "30"}, {"laplace", "diag"}, {"prior", "scalar"}}));
  const Model last = Fit(maps_, "spectrum", {{"epochs", "30"}, {"laplace_layers", "last"}});
  EXPECT_EQ(last.card().prior_precisions.size(), 3);
  last.Save(folder_ / "last");
  ExpectAccurateAndCalibrated(Model::Load(folder_ / "last"));
}

TEST_F(TrainerTest, ACacheChangesNothing) {
  for (const char* unfrozen : {"0", "1", "3"}) {
    const TrainingSpec spec = SmallPaperSpec(
        "paper-posthoc", {{"unfrozen", unfrozen}, {"precision", "fp32"}, {"epochs", "2"}});
    const Recipe recipe = MakeRecipe(spec.recipe_name, spec.settings);
    const MapSet few = ToyMaps(folder_ / "few", 60, 3);
    CachePlan plan = PlanCache({&recipe, 1}, kToySide, few.size());
    plan.cuts.insert(2);  // As another trial's.
    plan.maps_per_part = 30;
    TrainingControl control;
    for (const int part : {0, 1, 2}) {
      CacheTokens(few, spec, plan, part, {},
                  control.token_cache.emplace_back(folder_ / std::to_string(part)));
    }
    const Prediction cached = PredictOne(Finished(Train(few, spec, control)), few[0].ksz);
    const Prediction plain = PredictOne(Finished(Train(few, spec, {})), few[0].ksz);
    EXPECT_NEAR(cached.tau, plain.tau, 1e-6) << unfrozen;
    EXPECT_NEAR(cached.sigma, plain.sigma, 1e-5) << unfrozen;
  }
}

TEST_F(TrainerTest, PretrainedNeverMeansRandom) {
  EXPECT_REFUSAL(Fit(maps_, "paper-online", SmallPaperSpec("", {}).settings), InvalidInput,
                 "--weights");
}

TEST_F(TrainerTest, AnOnlineRunResumesToTheSameModel) {
  const MapSet few = ToyMaps(folder_ / "few", 60, 3);
  const TrainingSpec spec = SmallPaperSpec("paper-online", {{"epochs", "6"}, {"burn_in", "2"}});
  const Model straight = Finished(Train(few, spec, {}));
  straight.Save(folder_ / "straight");
  TrainingControl control{.checkpoint = folder_ / "checkpoint", .last_epoch = 3};
  // The second time it is already there.
  for (int i = 0; i < 2; ++i) EXPECT_EQ(RunEpochs(few, spec, control).size(), 3);
  control.last_epoch = 6;
  EXPECT_EQ(RunEpochs(few, spec, control).size(), 6);
  Finished(Train(few, spec, control)).Save(folder_ / "resumed");
  EXPECT_TRUE(Slurp(folder_ / "resumed") == Slurp(folder_ / "straight"));
  EXPECT_EQ(straight.card().bf16_shift >= 0, Device().HasBf16());
  EXPECT_EQ(PredictOne(Model::Load(folder_ / "resumed"), few[0].ksz).tau,
            PredictOne(straight, few[0].ksz).tau);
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
  Finished(Train(maps_, spec, control)).Save(folder_ / "resumed");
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

TEST_F(TrainerTest, ACalibrationDatasetSetsTheErrorBarAndNothingElse) {
  const MapSet others = ToyMaps(folder_ / "others", 400, 3);
  TrainingSpec spec{.recipe_name = "spectrum", .seed = 1, .field_deg = 2};
  const Model plain = Finished(Train(maps_, spec, {}));
  spec.calibration = &others;
  const Model model = Finished(Train(maps_, spec, {}));
  double chi2 = 0;
  for (int64_t i = 0; i < others.size(); ++i) {
    const Prediction found = PredictOne(model, others[i].ksz);
    EXPECT_EQ(found.tau, PredictOne(plain, others[i].ksz).tau);
    chi2 += std::pow((found.tau - others[i].tau) / found.sigma, 2);
  }
  EXPECT_NEAR(chi2, 400, 0.01);
  EXPECT_TRUE(model.HasSeen(others[0].spec.seed));
  spec.calibration = &maps_;
  EXPECT_REFUSAL(Train(maps_, spec, {}), InvalidInput,
                 "has 0 boxes that the training dataset lacks");
}

TEST_F(TrainerTest, EachEpochDrawsFreshNoiseForTheTrainingMapsAlone) {
  const std::filesystem::path shard = folder_ / "observed";
  ToyMaps(shard, 100, 1);
  std::map<uint32_t, std::set<int64_t>> drawn;
  const MapSet maps({&shard, 1}, [&](const StoredMap& map, int64_t index, uint32_t draw) {
    drawn[draw].insert(index);
    return std::vector(map.ksz.begin(), map.ksz.end());
  });
  Fit(maps, "spectrum", {{"fresh_noise", "true"}, {"epochs", "3"}});
  ASSERT_EQ(drawn.size(), 4);
  EXPECT_EQ(drawn[0].size(), 85);
  EXPECT_EQ(drawn[1].size(), 70);
  EXPECT_EQ(drawn[3], drawn[1]);
}

TEST_F(TrainerTest, AFilteredModelIgnoresLargeScalesAlsoOnceSaved) {
  const Model model = Fit(maps_, "spectrum", {{"min_ell", "700"}, {"whiten", "true"}});
  model.Save(folder_ / "filtered");
  std::vector<float> tilted(maps_[0].ksz.begin(), maps_[0].ksz.end());
  for (size_t i = 0; i < tilted.size(); ++i) tilted[i] += 1e-7F * static_cast<float>(i % kToySide);
  const Prediction expected = PredictOne(model, maps_[0].ksz);
  const Prediction found = PredictOne(Model::Load(folder_ / "filtered"), tilted);
  EXPECT_NEAR(found.tau, expected.tau, 0.1 * expected.sigma);
  EXPECT_TRUE(found.trusted);
  EXPECT_REFUSAL(Fit(maps_, "spectrum", {{"min_ell", "1400"}}), InvalidInput, "reach ℓ = 1440");
}

TEST_F(TrainerTest, RefusesAMapOfAnotherSize) {
  const Model model = Model::Load(KSZTAU_TEST_DATA "/stored-v1/models/2/model.safetensors");
  EXPECT_REFUSAL(PredictOne(model, std::vector<float>(1024)), InvalidInput, "16 × 16 pixels");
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
