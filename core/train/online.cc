#include "core/train/online.h"

#include <cmath>

namespace ksztau {
namespace {

constexpr int kStepsPerEpoch = 10;

}  // namespace

OnlinePrior::OnlinePrior(Head head, const Recipe& recipe, int64_t training_maps)
    : head_(std::move(head)),
      recipe_(&recipe),
      training_maps_(training_maps),
      covered_(CoveredWeights(head_, recipe)),
      logarithms_(at::zeros({std::ssize(covered_) + 1}, at::kDouble)) {
  optimiser_.Add("logarithms", logarithms_, 0);
}

Hyperparameters OnlinePrior::Current() const {
  const auto* logarithms = logarithms_.const_data_ptr<double>();
  Hyperparameters current{.precisions = {}, .noise = std::exp(logarithms[covered_.size()])};
  for (size_t i = 0; i < covered_.size(); ++i)
    current.precisions.push_back(std::exp(logarithms[i]));
  return current;
}

void OnlinePrior::AddPenalty() const {
  const auto [precisions, noise] = Current();
  for (size_t i = 0; i < covered_.size(); ++i) {
    covered_[i].grad().add_(covered_[i].detach(), 2 * noise * noise * precisions[i] /
                                                      static_cast<double>(training_maps_));
  }
}

OnlineRecord OnlinePrior::Update(const at::Tensor& features, const at::Tensor& errors) {
  HeadLaplace laplace(head_, *recipe_, UsesFullPosterior(*recipe_, training_maps_), features);
  const FitSummary fit = laplace.Summarise(errors);
  Posterior& posterior = laplace.posterior();
  OnlineRecord record;
  for (int step = 0; step < kStepsPerEpoch; ++step) {
    const Hyperparameters current = Current();
    posterior.Condition(current);
    record = {.log_evidence = LogEvidence(posterior, current, fit),
              .noise = current.noise,
              .prior_precisions = current.precisions};
    logarithms_.mutable_grad() = -at::tensor(
        EvidenceGradient(posterior, current, fit, recipe_->prior == "scalar"), at::kDouble);
    optimiser_.Step(recipe_->lr_hyp);
  }
  return record;
}

Tensors OnlinePrior::State() const {
  Tensors state = {{"online.logarithms", logarithms_}};
  for (const auto& [name, tensor] : optimiser_.State()) state["online." + name] = tensor;
  return state;
}

}  // namespace ksztau
