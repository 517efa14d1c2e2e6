#include "core/train/metrics.h"

#include <gtest/gtest.h>

#include <cmath>

#include <random>

namespace ksztau {
namespace {

Prediction Guess(double tau, double sigma) {
  Prediction prediction;
  prediction.tau = tau;
  prediction.sigma = sigma;
  return prediction;
}

TEST(Metrics, MatchAWorkedExample) {
  const Scores scores = Score(std::vector{Guess(1.5, 1), Guess(0.5, 1), Guess(6, 1.5)},
                              std::vector{1.0, 2.0, 3.0}, std::vector<uint64_t>{1, 2, 3});
  const Metrics& metrics = scores.value;
  EXPECT_EQ(scores.n, 3);
  EXPECT_NEAR(scores.error.bias, 1.301708, 1e-6);  // The errors' standard deviation over √3.
  EXPECT_NEAR(metrics.mae, 5.0 / 3, 1e-12);
  EXPECT_NEAR(metrics.rmse, 1.957890, 1e-6);
  EXPECT_NEAR(metrics.bias, 2.0 / 3, 1e-12);
  EXPECT_NEAR(metrics.r2, -4.75, 1e-12);
  EXPECT_NEAR(metrics.pearson_r, 0.767988, 1e-6);
  EXPECT_NEAR(metrics.chi2, 6.5, 1e-12);
  EXPECT_NEAR(metrics.coverage_68, 1.0 / 3, 1e-12);
  EXPECT_NEAR(metrics.coverage_95, 2.0 / 3, 1e-12);
  EXPECT_NEAR(metrics.nll, 2.137427, 1e-6);
}

TEST(Metrics, OneMapHasNoCorrelation) {
  const Scores scores =
      Score(std::vector{Guess(0.06, 0.01)}, std::vector{0.05}, std::vector<uint64_t>{1});
  EXPECT_TRUE(std::isnan(scores.value.r2));
  EXPECT_TRUE(std::isnan(scores.value.pearson_r));
  EXPECT_TRUE(std::isnan(scores.error.rmse));
}

// Errors of unit variance, which all maps of a box share.
Scores Simulated(int boxes, int maps_per_box, double sigma) {
  std::mt19937 engine(1);  // NOLINT(bugprone-random-generator-seed)
  std::normal_distribution normal;
  std::vector<Prediction> predictions;
  std::vector<double> true_tau;
  std::vector<uint64_t> box_of;
  for (int box = 0; box < boxes; ++box) {
    true_tau.insert(true_tau.end(), maps_per_box, 3 * normal(engine));
    predictions.insert(predictions.end(), maps_per_box,
                       Guess(true_tau.back() + normal(engine), sigma));
    box_of.insert(box_of.end(), maps_per_box, box);
  }
  return Score(predictions, true_tau, box_of);
}

TEST(Metrics, MapsOfOneBoxCountOnce) {
  const Scores alone = Simulated(1000, 1, 1);
  const Scores shared = Simulated(1000, 4, 1);
  EXPECT_NEAR(alone.error.rmse, 1 / std::sqrt(2000), 0.003);
  EXPECT_NEAR(shared.error.rmse, alone.error.rmse, 1e-9);
  EXPECT_NEAR(alone.independent_maps, 1000, 1e-3);
  EXPECT_NEAR(shared.independent_maps, 1000, 1);
}

TEST(Metrics, CalibrationAllowsForBothSamples) {
  const auto judge = [](int maps, double sigma) {
    Scores scores = Simulated(maps, 1, sigma);
    return JudgeCalibration(scores, 150);
  };
  EXPECT_EQ(judge(1000, 1.1), true);
  EXPECT_EQ(judge(1000, 1.6), false);
  EXPECT_EQ(judge(1000, 0.7), false);
  EXPECT_EQ(judge(10, 1), std::nullopt);
  Scores scores = Simulated(150, 1, 1);
  JudgeCalibration(scores, 150);
  EXPECT_NEAR(scores.error.chi2 / 150, 0.163, 1e-3);
}

}  // namespace
}  // namespace ksztau
