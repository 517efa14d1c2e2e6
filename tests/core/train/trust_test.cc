#include "core/train/trust.h"

#include <gtest/gtest.h>
#include <torch/utils.h>

#include "core/train/width.h"

namespace ksztau {
namespace {

// 20 summaries that all follow one number, as band powers follow the amplitude.
at::Tensor Correlated(int64_t maps) { return at::randn({maps, 1}) + 0.1 * at::randn({maps, 20}); }

double PassingShare(const at::Tensor& seen, int maps_per_box, const at::Tensor& fresh) {
  std::vector<uint64_t> boxes(seen.size(0));
  for (size_t i = 0; i < boxes.size(); ++i) boxes[i] = i / maps_per_box;
  const at::Tensor passes = Territory::Of(seen).Distances(fresh) <= TrustedDistance(seen, boxes);
  return passes.to(at::kDouble).mean().item<double>();
}

TEST(Trust, PassesNearlyAllOrdinaryMapsHoweverFewItSaw) {
  torch::manual_seed(1);
  for (const int maps : {30, 100, 300, 2000}) {
    EXPECT_GT(PassingShare(Correlated(maps), 1, Correlated(4000)), 0.98) << maps;
  }
  EXPECT_GT(PassingShare(Correlated(50).repeat_interleave(8, 0), 8, Correlated(4000)), 0.95);
}

TEST(Trust, StopsAMapThatIsOrdinaryInEachSummaryAlone) {
  torch::manual_seed(1);
  EXPECT_EQ(PassingShare(Correlated(300), 1, Correlated(1000) + at::linspace(-0.5, 0.5, 20)), 0);
}

TEST(Width, FollowsErrorsThatShrinkAtThePriorsEnds) {
  torch::manual_seed(1);
  const at::Tensor outputs = at::rand({4000}, at::kDouble) * 3.4 - 1.7;
  const at::Tensor terms = WidthTerms(outputs, at::randn({4000, 3}));
  const at::Tensor widths = 2 * at::exp(0.1 * outputs - 0.2 * outputs.square());
  const at::Tensor pulls = widths * at::randn_like(outputs);
  ModelCard card;
  FitWidth(terms, pulls, 4000, card);
  EXPECT_TRUE(at::allclose(WidthFactors(card, terms), widths, 0.08));
  EXPECT_NEAR((pulls / WidthFactors(card, terms)).square().mean().item<double>(), 1, 1e-9);

  // A dozen maps cannot tell such a thing.
  FitWidth(terms.slice(0, 0, 12), pulls.slice(0, 0, 12), 12, card);
  EXPECT_LT(WidthFactors(card, terms).log().std().item<double>(), 0.12);
}

}  // namespace
}  // namespace ksztau
