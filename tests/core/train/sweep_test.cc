#include "core/train/sweep.h"

#include <cmath>
#include <set>

#include "core/base/error.h"
#include "core/train/cache_plan.h"
#include "tests/support/throws.h"

namespace ksztau {
namespace {

TEST(Sweep, HasOneTrialInEachPartOfEachAxis) {
  const std::vector<Settings> trials = DrawTrials(DefaultSpace("paper-posthoc"), 8, 1);
  std::multiset<int> rates;
  std::multiset<int> dropouts;
  std::multiset<int> unfrozen;
  for (const Settings& settings : trials) {
    const Recipe recipe = MakeRecipe("paper-posthoc", settings);
    rates.insert(static_cast<int>(4 * std::log10(recipe.lr / 1e-6)));
    dropouts.insert(static_cast<int>(20 * (recipe.dropout - 0.1)));
    unfrozen.insert(recipe.unfrozen.value_or(0));
    EXPECT_THAT(recipe.head,
                testing::AllOf(testing::SizeIs(3),
                               testing::Each(testing::AllOf(testing::Ge(16), testing::Le(256)))));
  }
  EXPECT_THAT(rates, testing::ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
  EXPECT_EQ(dropouts, rates);
  EXPECT_THAT(unfrozen, testing::ElementsAre(1, 1, 1, 1, 2, 2, 2, 2));
  EXPECT_EQ(DrawTrials(DefaultSpace("paper-posthoc"), 8, 1), trials);
  EXPECT_NE(DrawTrials(DefaultSpace("paper-posthoc"), 8, 2), trials);
}

TEST(Sweep, NamesWhatIsWrongWithASpace) {
  using enum SweepAxis::Kind;
  const auto draw = [](const char* setting, SweepAxis::Kind kind, double low, double high) {
    DrawTrials({{.setting = setting, .kind = kind, .low = low, .high = high}}, 4, 1);
  };
  EXPECT_REFUSAL(draw("rate", kLog, 1, 2), InvalidInput, "no setting");
  EXPECT_REFUSAL(draw("lr", kLog, 0, 1), InvalidInput, "above 0");
  EXPECT_REFUSAL(draw("lr", kLinear, 1, 0), InvalidInput, "low to high");
  EXPECT_REFUSAL(draw("lr", kLinear, 0, NAN), InvalidInput, "low to high");
  EXPECT_REFUSAL(draw("batch", kInteger, 1, 2.5), InvalidInput, "whole numbers");
  EXPECT_REFUSAL(draw("dropout", kLinear, 0, 0.901), InvalidInput, "0.901");
  EXPECT_REFUSAL(draw("batch", kChoice, 0, 0), InvalidInput, "no choices");
  EXPECT_REFUSAL(draw("test_fraction", kLinear, 0, 0.2), InvalidInput, "same in every trial");
  EXPECT_REFUSAL(DrawTrials(DefaultSpace("hybrid"), 1001, 1), InvalidInput, "1 to 1000");
  EXPECT_REFUSAL(RequireRankable({{.setting = "prior"}}, Recipe()), InvalidInput,
                 "how these trials rank");
}

TEST(Sweep, DrawsWholeNumbersWhereTheyAreNeeded) {
  for (const Settings& trial : DrawTrials(
           {{.setting = "batch", .kind = SweepAxis::Kind::kLog, .low = 8, .high = 128}}, 9, 1)) {
    EXPECT_THAT(MakeRecipe("hybrid", trial).batch,
                testing::AllOf(testing::Ge(8), testing::Le(128)));
  }
}

TEST(Sweep, TrialsShareACacheOnlyIfItIsTheSame) {
  const auto plan = [](const char* key, const char* value) {
    return PlanCache(
        std::vector{MakeRecipe("paper-posthoc", {}), MakeRecipe("paper-posthoc", {{key, value}})},
        256, 1000);
  };
  EXPECT_THAT(plan("unfrozen", "1").cuts, testing::ElementsAre(11, 12));
  EXPECT_EQ(plan("lr", "0.1").bytes_per_map, 8 * 49 * 768 * 4);
  EXPECT_REFUSAL(plan("input", "standardised"), InvalidInput, "cannot differ in input");
}

}  // namespace
}  // namespace ksztau
