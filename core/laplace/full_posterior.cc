#include "core/laplace/posterior.h"

namespace ksztau {
namespace {

int64_t WeightsOf(const JacobianBlock& block) {
  return block.inputs.size(1) * block.gradients.size(1);
}

// [maps, weights]
at::Tensor Formed(const JacobianBlock& block) {
  return (block.gradients.unsqueeze(2) * block.inputs.unsqueeze(1)).flatten(1);
}

// Adds scale · J_a J_bᵀ for one block.
void AddKernel(const at::Tensor& sum, const JacobianBlock& a, const JacobianBlock& b,
               double scale) {
  if (a.inputs.size(1) == 1 || a.gradients.size(1) == 1) {
    sum.addmm_(Formed(a), Formed(b).t(), 1, scale);
  } else {
    sum.addcmul_(a.inputs.mm(b.inputs.t()), a.gradients.mm(b.gradients.t()), scale);
  }
}

at::Tensor ZeroKernel(const Jacobian& a, const Jacobian& b) {
  return at::zeros({a[0].inputs.size(0), b[0].inputs.size(0)}, at::kDouble);
}

// Λ itself.
class ByWeights : public Posterior {
 public:
  explicit ByWeights(const Jacobian& training) {
    for (const JacobianBlock& block : training) sizes_.push_back(WeightsOf(block));
    const at::Tensor jacobian = Whole(training);
    curvature_ = jacobian.t().mm(jacobian);
  }

  void Condition(const Hyperparameters& hyperparameters) override {
    prior_ =
        at::tensor(hyperparameters.precisions, at::kDouble).repeat_interleave(at::tensor(sizes_));
    cholesky_ = at::linalg_cholesky(curvature_ / (hyperparameters.noise * hyperparameters.noise) +
                                    prior_.diag());
  }

  double LogDeterminantRatio() const override {
    return (cholesky_.diagonal().square() / prior_).log().sum().item<double>();
  }

  std::vector<double> EffectiveParameters() override {
    const at::Tensor determined = 1 - prior_ * at::cholesky_inverse(cholesky_).diagonal();
    std::vector<double> counts;
    for (const at::Tensor& block : determined.split_with_sizes(sizes_))
      counts.push_back(block.sum().item<double>());
    return counts;
  }

  at::Tensor Variance(const Jacobian& jacobian) const override {
    return at::linalg_solve_triangular(cholesky_, Whole(jacobian).t(), /*upper=*/false)
        .square()
        .sum(0);
  }

 private:
  static at::Tensor Whole(const Jacobian& jacobian) {
    std::vector<at::Tensor> blocks;
    for (const JacobianBlock& block : jacobian) blocks.push_back(Formed(block));
    return at::cat(blocks, 1);
  }

  std::vector<int64_t> sizes_;
  at::Tensor curvature_;
  at::Tensor prior_;
  at::Tensor cholesky_;
};

// With K = J Δ⁻¹ Jᵀ and A = K + s²I, Woodbury's identity gives all that is asked of Λ.
class ByMaps : public Posterior {
 public:
  explicit ByMaps(Jacobian training) : training_(std::move(training)) {}

  void Condition(const Hyperparameters& hyperparameters) override {
    hyperparameters_ = hyperparameters;
    const at::Tensor a =
        kernels_.empty() ? PriorCovariance(training_) : ZeroKernel(training_, training_);
    for (size_t i = 0; i < kernels_.size(); ++i)
      a.add_(kernels_[i], 1 / hyperparameters.precisions[i]);
    a.diagonal().add_(hyperparameters.noise * hyperparameters.noise);
    cholesky_ = at::linalg_cholesky(a);
  }

  double LogDeterminantRatio() const override {
    return 2 * (cholesky_.diagonal() / hyperparameters_.noise).log().sum().item<double>();
  }

  std::vector<double> EffectiveParameters() override {
    // Only tuning asks for these, and it asks many times.
    if (kernels_.empty()) {
      for (const JacobianBlock& block : training_)
        AddKernel(kernels_.emplace_back(ZeroKernel(training_, training_)), block, block, 1);
    }
    // It is symmetric, and comes column by column.
    const at::Tensor inverse = at::cholesky_inverse(cholesky_).t().flatten();
    std::vector<double> counts;
    counts.reserve(kernels_.size());
    for (size_t i = 0; i < kernels_.size(); ++i) {
      counts.push_back(kernels_[i].flatten().dot(inverse).item<double>() /
                       hyperparameters_.precisions[i]);
    }
    return counts;
  }

  at::Tensor Variance(const Jacobian& jacobian) const override {
    const at::Tensor explained =
        at::linalg_solve_triangular(cholesky_, PriorCovariance(jacobian), /*upper=*/false);
    at::Tensor variance = -explained.square().sum(0);
    for (size_t i = 0; i < jacobian.size(); ++i) {
      variance += jacobian[i].inputs.square().sum(1) * jacobian[i].gradients.square().sum(1) /
                  hyperparameters_.precisions[i];
    }
    return variance.clamp_min(0);
  }

 private:
  // Of the training maps' outputs with these maps'.
  at::Tensor PriorCovariance(const Jacobian& others) const {
    const at::Tensor sum = ZeroKernel(training_, others);
    for (size_t i = 0; i < training_.size(); ++i)
      AddKernel(sum, training_[i], others[i], 1 / hyperparameters_.precisions[i]);
    return sum;
  }

  Jacobian training_;
  std::vector<at::Tensor> kernels_;
  Hyperparameters hyperparameters_;
  at::Tensor cholesky_;  // Of A.
};

}  // namespace

std::unique_ptr<Posterior> FullPosterior(Jacobian training) {
  int64_t weights = 0;
  for (const JacobianBlock& block : training) weights += WeightsOf(block);
  if (weights < training[0].inputs.size(0)) return std::make_unique<ByWeights>(training);
  return std::make_unique<ByMaps>(std::move(training));
}

}  // namespace ksztau
