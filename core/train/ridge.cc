#include "core/train/ridge.h"

#include <torch/utils.h>

#include <cmath>
#include <map>

#include "core/laplace/evidence.h"

namespace ksztau {
namespace {

constexpr int kMaxSteps = 200;
// On the number of weights that the maps determine, in each tensor.
constexpr double kTolerance = 1e-3;

struct Solution {
  at::Tensor weights;
  at::Tensor covariance;
  double noise_variance = 1;
};

// MacKay's (1992) iteration. Unlike in MaximiseEvidence, the weights follow the prior.
Solution Solve(const at::Tensor& design, const at::Tensor& targets, const at::Tensor& sizes) {
  const at::Tensor tensor_of_weight = at::repeat_interleave(sizes);
  const auto by_tensor = [&](const at::Tensor& values) {
    return at::bincount(tensor_of_weight, values);
  };
  const at::Tensor curvature = design.t().mm(design);
  const at::Tensor pull = design.t().mv(targets);
  at::Tensor precisions = sizes.to(at::kDouble);
  at::Tensor effective = at::zeros_like(precisions);
  Solution found;
  for (int step = 1;; ++step) {
    const at::Tensor prior = precisions.index_select(0, tensor_of_weight);
    found.covariance =
        at::cholesky_inverse(at::linalg_cholesky(curvature / found.noise_variance + prior.diag()));
    found.weights = found.covariance.mv(pull) / found.noise_variance;
    const at::Tensor before =
        std::exchange(effective, by_tensor(1 - prior * found.covariance.diagonal()));
    if (step == kMaxSteps || at::allclose(effective, before, 0, kTolerance)) return found;
    precisions = (effective / by_tensor(found.weights.square()))
                     .nan_to_num(kMaxPrecision)
                     .clamp(kMinPrecision, kMaxPrecision);
    const at::Tensor squares = (design.mv(found.weights) - targets).square().sum();
    found.noise_variance = std::max((squares / (targets.size(0) - effective.sum())).item<double>(),
                                    kMinNoise * kMinNoise);
  }
}

LeftOut LeaveOutBoxes(const Solution& solution, const at::Tensor& design, const at::Tensor& targets,
                      std::span<const uint64_t> boxes) {
  std::map<uint64_t, std::vector<int64_t>> maps_of_box;
  for (int64_t i = 0; i < std::ssize(boxes); ++i) maps_of_box[boxes[i]].push_back(i);
  const at::Tensor errors = design.mv(solution.weights) - targets;
  const at::Tensor influence = design.mm(solution.covariance) / solution.noise_variance;
  LeftOut left_out{.outputs = targets.clone(), .variances = at::empty_like(targets)};
  for (const auto& [box, maps] : maps_of_box) {
    const at::Tensor rows = at::tensor(maps);
    const at::Tensor leverage = influence.index({rows}).mm(design.index({rows}).t());
    const at::Tensor growth = at::inverse(at::eye(rows.size(0), at::kDouble) - leverage);
    left_out.outputs.index_add_(0, rows, growth.mv(errors.index({rows})));
    left_out.variances.index_copy_(0, rows,
                                   (growth.diagonal() - 1).clamp_min(0) * solution.noise_variance);
  }
  return left_out;
}

}  // namespace

void NarrowHiddenLayers(Head& head, int64_t features) {
  if (head->FirstOutputBlock() == 0) return;
  const torch::NoGradGuard no_gradients;
  const std::vector<at::Tensor> tensors = head->parameters();
  const at::Tensor& matrix = tensors[0];
  matrix.slice(1, features).zero_();
  // To the size that a layer with only those inputs starts with.
  const double gain =
      std::sqrt(static_cast<double>(matrix.size(1)) / static_cast<double>(features));
  matrix.mul_(gain);
  tensors[1].mul_(gain);
}

LeftOut SolveRidge(Head& head, const at::Tensor& features, const at::Tensor& targets,
                   std::span<const uint64_t> boxes) {
  const torch::NoGradGuard no_gradients;
  const Jacobian jacobian = head->JacobianAt(features);
  std::vector<at::Tensor> columns;
  std::vector<int64_t> sizes;
  for (const JacobianBlock& block : std::span(jacobian).subspan(head->FirstOutputBlock())) {
    sizes.push_back(columns.emplace_back(block.inputs).size(1));
  }
  const at::Tensor design = at::cat(columns, 1);
  const at::Tensor exact_targets = targets.cpu().to(at::kDouble);
  const Solution solution = Solve(design, exact_targets, at::tensor(sizes));

  const std::vector<at::Tensor> tensors = head->parameters();
  auto tensor = tensors.begin() + head->FirstOutputBlock();
  for (const at::Tensor& part : solution.weights.split_with_sizes(sizes)) (tensor++)->copy_(part);
  return LeaveOutBoxes(solution, design, exact_targets, boxes);
}

}  // namespace ksztau
