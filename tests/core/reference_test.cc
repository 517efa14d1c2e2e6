// Against what timm, transformers and laplace-torch found: see tests/reference/learning.py.

#include <gmock/gmock.h>

#include "core/nn/pretrained.h"
#include "core/train/fit.h"
#include "core/train/head_laplace.h"
#include "tests/support/throws.h"

namespace ksztau {
namespace {

const std::filesystem::path kSmallCases = KSZTAU_TEST_DATA "/reference";

std::filesystem::path Case(const std::string& name) {
  const char* folder = std::getenv("KSZTAU_REFERENCE");
  return (folder != nullptr ? folder : kSmallCases) / (name + ".safetensors");
}

Recipe RecipeOf(const SafetensorsFile& file, Settings settings = {}) {
  for (const auto& [key, value] : SettingsOf({})) {
    if (file.HasText(key)) settings.try_emplace(key, file.Text(key));
  }
  return MakeRecipe("paper-online", settings);
}

// The largest difference, over the largest value.
double Difference(const at::Tensor& found, const at::Tensor& expected) {
  return ((found.detach() - expected).abs().max() / expected.abs().max()).item<double>();
}

void ExpectWithin(double tolerance, const std::string& what, double difference) {
  std::cout << what << ": " << difference << '\n';
  EXPECT_LT(difference, tolerance) << what;
}

std::shared_ptr<Swin> SwinFrom(const std::filesystem::path& weights, const Settings& changes = {}) {
  const SafetensorsFile file(weights.parent_path() / "swin.safetensors");
  auto swin = std::make_shared<Swin>(SwinShapeOf(RecipeOf(file, changes), 0));
  LoadPretrained(weights, *swin);
  return swin;
}

Head HeadFrom(const SafetensorsFile& file, const Recipe& recipe) {
  const at::Tensor features = CopyOf(file, "x");
  Head head(features.size(1), recipe.head, /*linear_path=*/false, /*dropout=*/0);
  head->to(features.scalar_type());
  int i = 0;
  for (const at::Tensor& weights : head->parameters()) {
    weights.detach().copy_(CopyOf(file, "first." + std::to_string(i++)));
  }
  return head;
}

TEST(Reference, SwinFeaturesInBothLayouts) {
  const SafetensorsFile file(Case("swin"));
  for (const std::string library : {"timm", "transformers"}) {
    const auto swin = SwinFrom(Case(library));
    const auto difference = [&] {
      return Difference(swin->Features(CopyOf(file, "images")), CopyOf(file, library));
    };
    ExpectWithin(1e-4, library + ", learning", difference());
    swin->Freeze(swin->shape().Steps());
    swin->Prepare(at::kFloat);
    ExpectWithin(1e-4, library + ", frozen", difference());
  }
}

TEST(Reference, SwinGradients) {
  const SafetensorsFile file(Case("swin"));
  const auto swin = SwinFrom(Case("timm"));
  (swin->Features(CopyOf(file, "images")) * CopyOf(file, "direction")).sum().backward();
  const auto expected = SwinFrom(Case("gradients"))->named_parameters();
  double worst = 0;
  for (const auto& item : swin->named_parameters()) {
    const double difference = Difference(item.value().grad(), expected[item.key()]);
    EXPECT_LT(difference, 1e-4) << item.key();
    worst = std::max(worst, difference);
  }
  ExpectWithin(1e-4, "the worst tensor", worst);
}

TEST(Reference, LaplaceInEachStructure) {
  const SafetensorsFile file(Case("laplace"));
  const at::Tensor features = CopyOf(file, "x");
  const at::Tensor precisions = CopyOf(file, "precisions");
  for (const std::string layers : {"all", "last"}) {
    for (const std::string structure : {"full", "kron", "diag"}) {
      const Recipe recipe = RecipeOf(file, {{"laplace", structure}, {"laplace_layers", layers}});
      Head head = HeadFrom(file, recipe);
      HeadLaplace laplace(head, recipe, structure == "full", features);
      const FitSummary fit = laplace.Summarise(head(features) - CopyOf(file, "y"));
      const double* end = precisions.const_data_ptr<double>() + precisions.numel();
      const Hyperparameters given{.precisions = {end - fit.squared_weights.size(), end},
                                  .noise = CopyOf(file, "noise").item<double>()};
      laplace.posterior().Condition(given);
      const std::string name = fmt::format("{}.{}.", layers, structure);
      ExpectWithin(1e-6, name + "evidence",
                   std::abs(LogEvidence(laplace.posterior(), given, fit) -
                            CopyOf(file, name + "evidence").item<double>()));
      ExpectWithin(
          1e-6, name + "variance",
          Difference(laplace.Variance(CopyOf(file, "others")), CopyOf(file, name + "variance")));
    }
  }
}

TEST(Reference, OnlineFollowsMarglikTraining) {
  const SafetensorsFile file(Case("online"));
  const Batch all{.features = CopyOf(file, "x"), .targets = CopyOf(file, "y")};
  for (const std::string prior : {"tensor", "scalar"}) {
    const Recipe recipe = RecipeOf(file, {{"prior", prior}});
    int64_t served = 0;
    Lesson lesson{.head = HeadFrom(file, recipe),
                  .training_maps = all.targets.size(0),
                  // In order, as the other program took them.
                  .training_batch =
                      [&](std::span<const int64_t> maps, int /*view*/, int /*epoch*/) {
                        const int64_t first =
                            std::exchange(served, served + std::ssize(maps)) % all.targets.size(0);
                        return Batch{.features = all.features.narrow(0, first, std::ssize(maps)),
                                     .targets = all.targets.narrow(0, first, std::ssize(maps))};
                      },
                  .all_training = [&] { return Batch(all); },
                  .all_validation = [&] { return Batch(all); }};
    const Curve curve = FitWeights(lesson, recipe, {});
    std::vector<double> evidence;
    for (const EpochRecord& record : curve) {
      if (record.online) evidence.push_back(record.online->log_evidence);
    }
    const OnlineRecord best = BestEpoch(curve).online.value_or(OnlineRecord());
    const auto expect = [&](const std::string& what, const at::Tensor& found) {
      const std::string name = fmt::format("{}.{}", prior, what);
      ExpectWithin(1e-3, name, Difference(found, CopyOf(file, name)));
    };
    expect("evidence", at::tensor(evidence, at::kDouble));
    expect("precisions", at::tensor(best.prior_precisions, at::kDouble));
    expect("noise", at::tensor(best.noise, at::kDouble));
    expect("outputs", lesson.head(all.features));
  }
}

TEST(Pretrained, ReadsOldLayoutsAndHalfPrecision) {
  const auto expected = SwinFrom(kSmallCases / "timm.safetensors")->named_parameters();
  for (const auto& item : SwinFrom(kSmallCases / "old_timm_fp16.safetensors")->named_parameters()) {
    EXPECT_TRUE(item.value().equal(expected[item.key()])) << item.key();
  }
}

TEST(Pretrained, RefusesAnotherTransformer) {
  const auto load = [](const char* key, const char* value) {
    SwinFrom(kSmallCases / "transformers.safetensors", {{key, value}});
  };
  EXPECT_REFUSAL(load("width", "8"), InvalidInput, "has the shape [4, 3, 2, 2]");
  EXPECT_REFUSAL(load("depths", "2,2,3"), InvalidInput, "lack swin.encoder.layers.2.blocks.2");
  EXPECT_REFUSAL(load("depths", "2,1,2"), InvalidInput, "has no place");
  EXPECT_REFUSAL(SwinFrom(kSmallCases / "laplace.safetensors"), InvalidInput, "not a Swin");
}

}  // namespace
}  // namespace ksztau
