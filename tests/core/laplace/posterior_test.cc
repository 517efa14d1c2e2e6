#include "core/laplace/posterior.h"

#include <gtest/gtest.h>
#include <torch/autograd.h>
#include <torch/utils.h>

#include "core/laplace/evidence.h"
#include "core/nn/head.h"

namespace ksztau {
namespace {

class LaplaceTest : public testing::Test {
 protected:
  static Head NewHead() {
    torch::manual_seed(1);
    Head head(5, std::vector{7, 4}, /*linear_path=*/true, /*dropout=*/0.3);
    head->to(torch::kDouble);
    return head;
  }

  // [maps, weights], by automatic differentiation.
  torch::Tensor DenseJacobian(const torch::Tensor& features) {
    std::vector<torch::Tensor> rows;
    for (const torch::Tensor& map : features.split(1)) {
      rows.push_back(torch::nn::utils::parameters_to_vector(
          torch::autograd::grad({head_(map).sum()}, head_->parameters())));
    }
    return torch::stack(rows);
  }

  // Expects the posterior whose curvature is the dense matrix `gauss_newton`.
  void ExpectDense(Posterior& posterior, const torch::Tensor& gauss_newton) {
    const Hyperparameters given{.precisions = {0.5, 2, 3, 0.1, 7, 1, 20}, .noise = 0.3};
    std::vector<torch::Tensor> precisions;
    for (const torch::Tensor& weights : head_->parameters()) {
      precisions.push_back(
          torch::full({weights.numel()}, given.precisions.at(precisions.size()), torch::kDouble));
    }
    const torch::Tensor prior = torch::cat(precisions);
    const torch::Tensor lambda = gauss_newton / (given.noise * given.noise) + prior.diag();
    const torch::Tensor covariance = lambda.inverse();
    const torch::Tensor jacobian = DenseJacobian(others_);

    posterior.Condition(given);
    EXPECT_NEAR(posterior.LogDeterminantRatio(),
                (lambda.logdet() - prior.log().sum()).item<double>(), 1e-8);
    EXPECT_TRUE(torch::allclose(posterior.Variance(head_->JacobianAt(others_)),
                                (jacobian.mm(covariance) * jacobian).sum(1), 1e-9, 0));
    const torch::Tensor determined = 1 - covariance.diagonal() * prior;
    int64_t first = 0;
    for (size_t i = 0; i < precisions.size(); first += precisions[i++].numel()) {
      EXPECT_NEAR(posterior.EffectiveParameters()[i],
                  determined.narrow(0, first, precisions[i].numel()).sum().item<double>(), 1e-8);
    }
  }

  Head head_ = NewHead();
  torch::Tensor training_ = torch::randn({40, 5}, torch::kDouble);
  torch::Tensor others_ = torch::randn({6, 5}, torch::kDouble);
};

TEST_F(LaplaceTest, FullMatchesTheDenseFormWithFewerMapsThanWeightsOrMore) {
  for (const torch::Tensor& maps : {training_, torch::randn({120, 5}, torch::kDouble)}) {
    const torch::Tensor jacobian = DenseJacobian(maps);
    ExpectDense(*FullPosterior(head_->JacobianAt(maps)), jacobian.t().mm(jacobian));
  }
}

TEST_F(LaplaceTest, KroneckerMatchesItsDenseForm) {
  const Jacobian jacobian = head_->JacobianAt(training_);
  std::vector<torch::Tensor> blocks;
  for (const auto& [inputs, gradients] : jacobian) {
    blocks.push_back(
        torch::kron(gradients.t().mm(gradients), inputs.t().mm(inputs) / inputs.size(0)));
  }
  ExpectDense(*KroneckerPosterior(jacobian), torch::block_diag(blocks));
}

TEST_F(LaplaceTest, DiagonalMatchesItsDenseForm) {
  ExpectDense(*DiagonalPosterior(head_->JacobianAt(training_)),
              DenseJacobian(training_).square().sum(0).diag());
}

// For a linear model at its most probable weights, the Laplace approximation is exact.
TEST_F(LaplaceTest, EvidenceOfALinearModelIsItsMarginalLikelihood) {
  const double precision = 2;
  const double noise = 0.5;
  const torch::Tensor targets = torch::randn({40, 1}, torch::kDouble);
  const torch::Tensor covariance =
      training_.mm(training_.t()) / precision + noise * noise * torch::eye(40, torch::kDouble);
  const torch::Tensor dual = covariance.inverse().mm(targets);
  const torch::Tensor weights = training_.t().mm(dual) / precision;
  const double exact =
      -((targets * dual).sum() + (2 * M_PI * covariance).logdet()).item<double>() / 2;

  const Hyperparameters given{.precisions = {precision}, .noise = noise};
  const auto posterior =
      FullPosterior({{.inputs = training_, .gradients = torch::ones_like(targets)}});
  posterior->Condition(given);
  const FitSummary fit{
      .maps = 40,
      .squared_error = (training_.mm(weights) - targets).square().sum().item<double>(),
      .squared_weights = {weights.square().sum().item<double>()}};
  EXPECT_NEAR(LogEvidence(*posterior, given, fit), exact, 1e-9);
}

TEST_F(LaplaceTest, TuningReachesTheGreatestEvidence) {
  const FitSummary fit{
      .maps = 40, .squared_error = 3, .squared_weights = {2, 0.3, 1, 0.2, 0.5, 0.01, 0.4}};
  const Jacobian jacobian = head_->JacobianAt(training_);
  for (const auto& posterior :
       {FullPosterior(jacobian), KroneckerPosterior(jacobian), DiagonalPosterior(jacobian)}) {
    for (const bool scalar : {false, true}) {
      const Hyperparameters best = MaximiseEvidence(*posterior, fit, scalar);
      EXPECT_EQ(best.precisions.front() == best.precisions.back(), scalar);
      const double greatest = LogEvidence(*posterior, best, fit);
      for (size_t i = 0; i <= best.precisions.size(); ++i) {
        for (const double factor : {0.9, 1.1}) {
          Hyperparameters other = best;
          (i < best.precisions.size() ? other.precisions[i] : other.noise) *= factor;
          if (scalar) std::ranges::fill(other.precisions, other.precisions[0]);
          posterior->Condition(other);
          EXPECT_LT(LogEvidence(*posterior, other, fit), greatest + 1e-3) << i << " " << factor;
        }
      }
    }
  }
}

}  // namespace
}  // namespace ksztau
