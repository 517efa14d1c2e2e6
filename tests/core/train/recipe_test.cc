#include "core/train/recipe.h"

#include "core/base/error.h"
#include "tests/support/throws.h"

namespace ksztau {
namespace {

TEST(Recipe, SettingsComeBackUnchanged) {
  const Recipe recipe =
      MakeRecipe("hybrid", {{"depths", "2,2,6"}, {"heads", "1,2,4"}, {"lr", "1e-4"}, {"head", ""}});
  EXPECT_THAT(recipe.depths, testing::ElementsAre(2, 2, 6));
  EXPECT_THAT(recipe.head, testing::IsEmpty());
  EXPECT_EQ(recipe.lr, 1e-4);
  EXPECT_EQ(SettingsOf(MakeRecipe("spectrum", SettingsOf(recipe))), SettingsOf(recipe));
}

TEST(Recipe, NamesWhatIsWrong) {
  const auto make = [](const char* key, const char* value) {
    MakeRecipe("hybrid", {{key, value}});
  };
  EXPECT_REFUSAL(MakeRecipe("best", {}), InvalidInput, "hybrid, spectrum, ridge, paper-posthoc or");
  EXPECT_REFUSAL(make("epoch", "3"), InvalidInput, "epochs");
  EXPECT_REFUSAL(make("epochs", "2.5"), InvalidInput, "whole number");
  EXPECT_REFUSAL(make("lr", "nan"), InvalidInput, "lr must be");
  EXPECT_REFUSAL(make("depths", "2,,2"), InvalidInput, "depths must be");
  EXPECT_REFUSAL(make("depths", "2"), InvalidInput, "every stage");
  EXPECT_REFUSAL(make("heads", "5,5"), InvalidInput, "do not divide");
  EXPECT_REFUSAL(make("laplace", "dense"), InvalidInput, "auto, full, kron or diag");
  EXPECT_REFUSAL(make("unfrozen", "5"), InvalidInput, "has 4 blocks");
  EXPECT_REFUSAL(make("views", "1"), InvalidInput, "averaged_views");
  EXPECT_REFUSAL(MakeRecipe("hybrid", {{"optimiser", "exact"}}), InvalidInput, "ridge");
  EXPECT_REFUSAL(MakeRecipe("paper-online", {{"epochs", "9"}}), InvalidInput, "burn_in");
  EXPECT_REFUSAL(MakeRecipe("spectrum", {{"pretrained", "true"}}), InvalidInput, "no depths");
}

TEST(Recipe, UnfreezesBlocksOrStagesFromTheEnd) {
  const auto fixed = [](const Settings& settings) {
    return FixedSteps(MakeRecipe("paper-posthoc", settings));
  };
  EXPECT_EQ(fixed({}), 1 + 10);
  EXPECT_EQ(fixed({{"unfrozen_unit", "stages"}}), 1 + 4);
  EXPECT_EQ(fixed({{"unfrozen", "0"}}), 1 + 12 + 1);
  EXPECT_EQ(fixed({{"unfrozen", "all"}}), 0);
  EXPECT_EQ(fixed({{"unfrozen_norms", "true"}}), 0);
}

}  // namespace
}  // namespace ksztau
