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
  EXPECT_REFUSAL(MakeRecipe("best", {}), InvalidInput, "hybrid or spectrum");
  EXPECT_REFUSAL(make("epoch", "3"), InvalidInput, "epochs");
  EXPECT_REFUSAL(make("epochs", "2.5"), InvalidInput, "whole number");
  EXPECT_REFUSAL(make("lr", "nan"), InvalidInput, "lr must be");
  EXPECT_REFUSAL(make("depths", "2,,2"), InvalidInput, "depths must be");
  EXPECT_REFUSAL(make("depths", "2"), InvalidInput, "every stage");
  EXPECT_REFUSAL(make("heads", "5,5"), InvalidInput, "do not divide");
  EXPECT_REFUSAL(make("laplace", "dense"), InvalidInput, "auto, full or kron");
}

}  // namespace
}  // namespace ksztau
