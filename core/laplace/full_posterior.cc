#include <cmath>
#include <functional>

#include "core/laplace/posterior.h"

namespace ksztau {
namespace {

// J_a J_bᵀ for one block.
at::Tensor Kernel(const JacobianBlock& a, const JacobianBlock& b) {
  return a.inputs.mm(b.inputs.t()).mul_(a.gradients.mm(b.gradients.t()));
}

// With K = J Δ⁻¹ Jᵀ and A = K + s²I, Woodbury's identity gives all that is asked of Λ.
class Full : public Posterior {
 public:
  explicit Full(Jacobian training) : training_(std::move(training)) {}

  void Condition(const Hyperparameters& hyperparameters) override {
    hyperparameters_ = hyperparameters;
    const at::Tensor a = OverBlocks([&](size_t i) {
      return kernels_.empty() ? Kernel(training_[i], training_[i]) : kernels_[i];
    });
    a.diagonal().add_(hyperparameters.noise * hyperparameters.noise);
    cholesky_ = at::linalg_cholesky(a);
  }

  double LogDeterminantRatio() const override {
    return 2 * (cholesky_.diagonal() / hyperparameters_.noise).log().sum().item<double>();
  }

  std::vector<double> EffectiveParameters() override {
    // Only tuning asks for these, and it asks many times.
    if (kernels_.empty()) {
      for (const JacobianBlock& block : training_) kernels_.push_back(Kernel(block, block));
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
    const at::Tensor covariance =
        OverBlocks([&](size_t i) { return Kernel(training_[i], jacobian[i]); });
    const at::Tensor explained =
        at::linalg_solve_triangular(cholesky_, covariance, /*upper=*/false);
    at::Tensor variance = -explained.square().sum(0);
    for (size_t i = 0; i < jacobian.size(); ++i) {
      variance += jacobian[i].inputs.square().sum(1) * jacobian[i].gradients.square().sum(1) /
                  hyperparameters_.precisions[i];
    }
    return variance.clamp_min(0);
  }

 private:
  // Σ kernel(block) / δ: the prior covariance of the outputs.
  at::Tensor OverBlocks(const std::function<at::Tensor(size_t)>& kernel) const {
    at::Tensor sum = kernel(0) / hyperparameters_.precisions[0];
    for (size_t i = 1; i < training_.size(); ++i) {
      sum.add_(kernel(i), 1 / hyperparameters_.precisions[i]);
    }
    return sum;
  }

  Jacobian training_;
  std::vector<at::Tensor> kernels_;
  Hyperparameters hyperparameters_;
  at::Tensor cholesky_;  // Of A.
};

}  // namespace

std::unique_ptr<Posterior> FullPosterior(Jacobian training) {
  return std::make_unique<Full>(std::move(training));
}

}  // namespace ksztau
