#include "core/nn/head.h"

#include <gtest/gtest.h>
#include <torch/autograd.h>
#include <torch/utils.h>

namespace ksztau {
namespace {

TEST(Head, LearnsWithTheGradientsThatAutogradFinds) {
  constexpr double kDropout = 0.3;
  torch::manual_seed(1);
  Head head(5, std::vector{7, 4}, /*linear_path=*/true, kDropout);
  const at::Tensor features = at::randn({9, 5}).requires_grad_();
  const at::Tensor targets = at::randn({9});
  std::vector<at::Tensor> all = head->parameters();
  all.push_back(features);

  torch::manual_seed(2);
  at::Tensor values = at::linear(features, all[0], all[1]);
  for (const int i : {2, 4})
    values = at::linear(at::dropout(values.relu(), kDropout, true), all[i], all[i + 1]);
  const at::Tensor errors = (values + at::linear(features, all[6])).squeeze(1) - targets;
  const auto expected = torch::autograd::grad({errors.square().sum() / 4}, all);

  torch::manual_seed(2);
  EXPECT_TRUE(at::allclose(head->Learn(features, targets, 0.25), errors, 0, 1e-6));
  for (size_t i = 0; i < all.size(); ++i)
    EXPECT_TRUE(at::allclose(all[i].grad(), expected[i], 0, 1e-5)) << i;
}

}  // namespace
}  // namespace ksztau
