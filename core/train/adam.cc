#include "core/train/adam.h"

#include <ATen/core/grad_mode.h>

#include <ranges>

namespace ksztau {

void Adam::Add(const std::string& name, const at::Tensor& weights, double decay) {
  const at::NoGradGuard no_gradients;
  if (!steps_.defined()) steps_ = at::zeros({}, at::device(weights.device()).dtype(at::kFloat));
  Group& group = by_decay_[decay];
  group.names.push_back(name);
  group.weights.push_back(weights);
  group.means.push_back(at::zeros_like(weights));
  group.squares.push_back(at::zeros_like(weights));
}

void Adam::Step(double learning_rate) {
  constexpr double kBeta1 = 0.9;
  constexpr double kBeta2 = 0.999;
  constexpr double kEpsilon = 1e-8;
  const at::NoGradGuard no_gradients;
  steps_ += 1;
  for (auto& [decay, group] : by_decay_) {
    std::vector<at::Tensor> gradients;
    gradients.reserve(group.weights.size());
    for (at::Tensor& weights : group.weights) {
      gradients.push_back(std::move(weights.mutable_grad()));
    }
    const std::vector steps(gradients.size(), steps_);
    if (kind_ == Decay::kDecoupled) {
      // The factor on the weights must stay positive.
      at::_fused_adamw_(group.weights, gradients, group.means, group.squares, {}, steps,
                        learning_rate, kBeta1, kBeta2, std::min(decay, 0.5 / learning_rate),
                        kEpsilon, /*amsgrad=*/false, /*maximize=*/false);
    } else {
      at::_fused_adam_(group.weights, gradients, group.means, group.squares, {}, steps,
                       learning_rate, kBeta1, kBeta2, decay, kEpsilon, /*amsgrad=*/false,
                       /*maximize=*/false);
    }
  }
}

Tensors Adam::State() const {
  Tensors state = {{"adam.steps", steps_}};
  for (const Group& group : std::views::values(by_decay_)) {
    for (size_t i = 0; i < group.names.size(); ++i) {
      state["adam.mean." + group.names[i]] = group.means[i];
      state["adam.square." + group.names[i]] = group.squares[i];
    }
  }
  return state;
}

}  // namespace ksztau
