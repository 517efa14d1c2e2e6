#include "core/base/error.h"
#include "core/nn/pretrained_layout.h"
#include "core/train/split.h"
#include "server/jobs/kinds.h"
#include "server/jobs/learning.h"
#include "server/worker/specs.h"

namespace ksztau::server {

void Complete(v1::TrainSpec& spec, Store& store) {
  RequireValidName(spec.name());
  store.RequireNotAlias(spec.name());
  if (spec.recipe().empty()) spec.set_recipe(kDefaultRecipe);
  if (spec.has_weights()) spec.mutable_settings()->try_emplace("pretrained", "true");
  MakeRecipe(spec.recipe(), SettingsIn(spec));  // Its mistakes come first.
  const v1::Dataset dataset = store.GetDataset(spec.dataset());
  const Recipe recipe = RecipeForMaps(spec.recipe(), SettingsIn(spec), dataset.side());
  RequireEnoughBoxes(
      dataset.has_imported() ? dataset.imported_boxes() : ToCore(dataset.simulation()).Boxes(),
      recipe);
  RequireTauVaries(dataset.tau().high() - dataset.tau().low());
  Require(recipe.pretrained || !spec.has_weights(), "weights are given, but pretrained is false");
  Require(spec.weights().source().size() <= kMaxSourceBytes, "the weights' source is too long");
  if (recipe.pretrained && !spec.has_weights()) spec.mutable_weights()->set_source(kDefaultWeights);
  // Models of one dataset then share their split, so their test scores can be compared.
  if (!spec.has_seed()) spec.set_seed(dataset.simulation().seed());
  for (const auto& [key, value] : SettingsOf(recipe)) (*spec.mutable_settings())[key] = value;
}

std::unique_ptr<JobKind> TrainKind(const v1::TrainSpec& spec, const JobContext& context) {
  return std::make_unique<Learning>(std::vector{spec}, context);
}

}  // namespace ksztau::server
