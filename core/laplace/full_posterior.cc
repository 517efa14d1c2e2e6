#include <cmath>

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
    const at::Tensor a = PriorCovariance(training_);
    a.diagonal().add_(hyperparameters.noise * hyperparameters.noise);
    cholesky_ = at::linalg_cholesky(a);
  }

  double LogDeterminantRatio() const override {
    return 2 * (cholesky_.diagonal() / hyperparameters_.noise).log().sum().item<double>();
  }

  std::vector<double> EffectiveParameters() const override {
    const at::Tensor inverse = at::cholesky_inverse(cholesky_);
    std::vector<double> counts;
    for (size_t i = 0; i < training_.size(); ++i) {
      const auto trace = Kernel(training_[i], training_[i]).mul_(inverse).sum().item<double>();
      counts.push_back(trace / hyperparameters_.precisions[i]);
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
  // [training maps, other maps]
  at::Tensor PriorCovariance(const Jacobian& other) const {
    at::Tensor sum = Kernel(training_[0], other[0]).div_(hyperparameters_.precisions[0]);
    for (size_t i = 1; i < training_.size(); ++i) {
      sum.add_(Kernel(training_[i], other[i]), 1 / hyperparameters_.precisions[i]);
    }
    return sum;
  }

  Jacobian training_;
  Hyperparameters hyperparameters_;
  at::Tensor cholesky_;  // Of A.
};

}  // namespace

std::unique_ptr<Posterior> FullPosterior(Jacobian training) {
  return std::make_unique<Full>(std::move(training));
}

}  // namespace ksztau
