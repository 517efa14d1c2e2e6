#include <google/protobuf/util/message_differencer.h>

#include "core/base/error.h"
#include "core/nn/pretrained_layout.h"
#include "core/train/split.h"
#include "proto/conventions.h"
#include "server/jobs/kinds.h"
#include "server/jobs/learning.h"
#include "server/shared/specs.h"

namespace ksztau::server {
namespace {

using google::protobuf::util::MessageDifferencer;

v1::ObserveSpec TelescopeOf(const v1::Dataset& dataset) {
  v1::ObserveSpec spec = dataset.observation();
  spec.clear_name();
  spec.clear_dataset();
  spec.clear_seed();
  return spec;
}

// Without what only tells one draw of the maps from another.
v1::SimulateSpec PhysicsOf(const v1::SimulateSpec& simulation, bool with_ranges) {
  v1::SimulateSpec spec;
  *spec.mutable_power() = simulation.power();
  DatasetSpec core = ToCore(simulation);
  if (!with_ranges) core.prior = {.b0 = core.prior.b0};
  FillIn(core, spec);
  spec.clear_count();
  spec.clear_maps_per_box();
  spec.clear_seed();
  return spec;
}

void RequireFitToCalibrate(const v1::Dataset& others, const v1::Dataset& dataset) {
  const auto require_same = [&](bool same, const char* what) {
    Require(same, "{} cannot calibrate a model of {}: they differ in {}", others.name(),
            dataset.name(), what);
  };
  require_same(others.side() == dataset.side(), "their pixels");
  require_same(SameField(others.field_deg(), dataset.field_deg()), "their field");
  require_same(others.tau_convention() == dataset.tau_convention(), "their convention for τ");
  require_same(GeometryOf(others) == GeometryOf(dataset), "their geometry");
  require_same(MessageDifferencer::Equals(TelescopeOf(others), TelescopeOf(dataset)),
               "how they are observed");
  const v1::SimulateSpec* theirs = SimulationBehind(others);
  const v1::SimulateSpec* ours = SimulationBehind(dataset);
  if (theirs != nullptr && ours != nullptr) {
    // The ranges of a list are those of its draws.
    const bool ranges = theirs->parameters().empty() && ours->parameters().empty();
    require_same(MessageDifferencer::Equals(PhysicsOf(*theirs, ranges), PhysicsOf(*ours, ranges)),
                 "their prior, cosmology or box");
  }
  // Errors at one τ say little about those over the prior.
  const double shared = std::min(others.tau().high(), dataset.tau().high()) -
                        std::max(others.tau().low(), dataset.tau().low());
  require_same(shared >= 0.7 * (dataset.tau().high() - dataset.tau().low()), "their range of τ");
  const bool same_seed = others.has_simulation() && dataset.has_simulation() &&
                         others.simulation().seed() == dataset.simulation().seed();
  Require(others.name() != dataset.name() && !same_seed,
          "{} has the boxes of {}; simulate a calibration dataset with another seed", others.name(),
          dataset.name());
}

}  // namespace

void Complete(v1::TrainSpec& spec, Store& store) {
  RequireValidName(spec.name());
  store.RequireNotAlias(spec.name());
  if (spec.recipe().empty()) spec.set_recipe(kDefaultRecipe);
  if (spec.has_weights()) spec.mutable_settings()->try_emplace("pretrained", "true");
  MakeRecipe(spec.recipe(), SettingsIn(spec));  // Its mistakes come first.
  const v1::Dataset dataset = store.GetDataset(spec.dataset());
  Settings settings = SettingsIn(spec);
  if (dataset.has_observation()) SuitToObserving(spec.recipe(), settings);
  const Recipe recipe = RecipeForMaps(spec.recipe(), settings, dataset.side());
  RequireModesLeft(recipe, dataset.side(), dataset.field_deg());
  Require(!recipe.fresh_noise || dataset.has_observation(),
          "fresh_noise needs an observed dataset");
  if (spec.has_calibration()) RequireFitToCalibrate(store.GetDataset(spec.calibration()), dataset);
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
