#include "core/train/metrics.h"

#include <gtest/gtest.h>

namespace ksztau {
namespace {

Prediction Guess(double tau, double sigma) {
  Prediction prediction;
  prediction.tau = tau;
  prediction.sigma = sigma;
  return prediction;
}

TEST(Metrics, MatchAWorkedExample) {
  const Metrics metrics =
      Score(std::vector{Guess(1.5, 1), Guess(0.5, 1), Guess(6, 1.5)}, std::vector{1.0, 2.0, 3.0});
  EXPECT_EQ(metrics.n, 3);
  EXPECT_NEAR(metrics.mae, 5.0 / 3, 1e-12);
  EXPECT_NEAR(metrics.rmse, 1.957890, 1e-6);
  EXPECT_NEAR(metrics.bias, 2.0 / 3, 1e-12);
  EXPECT_NEAR(metrics.r2.value_or(0), -4.75, 1e-12);
  EXPECT_NEAR(metrics.pearson_r.value_or(0), 0.767988, 1e-6);
  EXPECT_NEAR(metrics.chi2, 6.5, 1e-12);
  EXPECT_NEAR(metrics.coverage_68, 1.0 / 3, 1e-12);
  EXPECT_NEAR(metrics.coverage_95, 2.0 / 3, 1e-12);
  EXPECT_NEAR(metrics.nll, 2.137427, 1e-6);
}

TEST(Metrics, OneMapHasNoCorrelation) {
  const Metrics metrics = Score(std::vector{Guess(0.06, 0.01)}, std::vector{0.05});
  EXPECT_FALSE(metrics.r2);
  EXPECT_FALSE(metrics.pearson_r);
}

}  // namespace
}  // namespace ksztau
