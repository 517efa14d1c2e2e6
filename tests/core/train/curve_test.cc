#include "core/train/curve.h"

#include <gtest/gtest.h>

namespace ksztau {
namespace {

Curve CurveOf(const std::vector<double>& losses) {
  Curve curve;
  for (const double loss : losses) {
    curve.push_back({.epoch = static_cast<int>(curve.size()) + 1, .validation_loss = loss});
  }
  return curve;
}

TEST(Curve, APlateauHalvesTheRateOnceItsPatienceHasPassed) {
  const Recipe recipe = MakeRecipe("paper-posthoc", {{"lr", "1"}, {"plateau_patience", "2"}});
  const auto rate = [&](const std::vector<double>& losses) {
    return LearningRate(CurveOf(losses), 0.5, recipe);
  };
  EXPECT_EQ(rate({}), 1);
  EXPECT_EQ(rate({5, 4, 4, 6}), 1);
  EXPECT_EQ(rate({5, 4, 4, 6, 3.9999}), 0.5);
  EXPECT_EQ(rate({5, 4, 4, 6, 3, 4, 4}), 1);
  EXPECT_EQ(rate({4, 5, 5, 5, 5, 5, 5}), 0.25);
}

TEST(Curve, StopsWhenThePatienceRunsOut) {
  const Recipe recipe = MakeRecipe("hybrid", {{"patience", "2"}, {"epochs", "5"}});
  EXPECT_FALSE(IsOver(CurveOf({3, 2, 4}), recipe));
  EXPECT_TRUE(IsOver(CurveOf({3, 2, 4, 2}), recipe));
  EXPECT_TRUE(IsOver(CurveOf({5, 4, 3, 2, 1}), recipe));
}

TEST(Curve, OnlineEpochsAreJudgedByEvidenceAlone) {
  Curve curve = CurveOf({1, 2, 3, 4, 5});
  const Recipe recipe = MakeRecipe("paper-online", {{"patience", "2"}});
  EXPECT_FALSE(IsOver(curve, recipe));
  curve[3].online = {.log_evidence = -20, .noise = 1, .prior_precisions = {}};
  curve[4].online = {.log_evidence = -10, .noise = 1, .prior_precisions = {}};
  EXPECT_EQ(BestEpoch(curve).epoch, 5);
}

}  // namespace
}  // namespace ksztau
