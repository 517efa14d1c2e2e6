#include "core/train/head_laplace.h"

namespace ksztau {

std::vector<at::Tensor> CoveredWeights(const Head& head, const Recipe& recipe) {
  const std::vector<at::Tensor> all = head->parameters();
  return {all.begin() + (recipe.laplace_layers == "last" ? head->FirstOutputBlock() : 0),
          all.end()};
}

HeadLaplace::HeadLaplace(Head head, const Recipe& recipe, bool full,
                         const at::Tensor& training_features)
    : head_(std::move(head)), covered_(CoveredWeights(head_, recipe)) {
  Jacobian jacobian = JacobianAt(training_features);
  if (full) {
    posterior_ = FullPosterior(std::move(jacobian));
  } else {
    posterior_ =
        recipe.laplace == "diag" ? DiagonalPosterior(jacobian) : KroneckerPosterior(jacobian);
  }
}

FitSummary HeadLaplace::Summarise(const at::Tensor& errors) const {
  const auto squared = [](const at::Tensor& values) {
    return values.detach().to(at::kDouble).square().sum().item<double>();
  };
  FitSummary fit{.maps = errors.size(0), .squared_error = squared(errors), .squared_weights = {}};
  for (const at::Tensor& weights : covered_) fit.squared_weights.push_back(squared(weights));
  return fit;
}

at::Tensor HeadLaplace::Variance(const at::Tensor& features) const {
  return posterior_->Variance(JacobianAt(features));
}

Jacobian HeadLaplace::JacobianAt(const at::Tensor& features) const {
  const Jacobian all = head_->JacobianAt(features);
  return {all.end() - std::ssize(covered_), all.end()};
}

}  // namespace ksztau
