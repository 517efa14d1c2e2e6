#include "core/laplace/posterior.h"

namespace ksztau {
namespace {

// Each block of G is (Σ a aᵀ / N) ⊗ (Σ g gᵀ). In its eigenbasis the prior is added exactly.
class Kronecker : public Posterior {
 public:
  explicit Kronecker(const Jacobian& training) {
    for (const auto& [inputs, gradients] : training) {
      const auto [input_values, input_basis] =
          at::linalg_eigh(inputs.t().mm(inputs) / inputs.size(0));
      const auto [output_values, output_basis] = at::linalg_eigh(gradients.t().mm(gradients));
      blocks_.push_back(
          {.input_basis = input_basis,
           .output_basis = output_basis,
           .curvature = at::outer(input_values.clamp_min(0), output_values.clamp_min(0)),
           .ratio = {},
           .precision = 0});
    }
  }

  void Condition(const Hyperparameters& hyperparameters) override {
    const double noise_variance = hyperparameters.noise * hyperparameters.noise;
    for (size_t i = 0; i < blocks_.size(); ++i) {
      blocks_[i].precision = hyperparameters.precisions[i];
      blocks_[i].ratio = blocks_[i].curvature / (noise_variance * blocks_[i].precision);
    }
  }

  double LogDeterminantRatio() const override {
    double sum = 0;
    for (const Block& block : blocks_) sum += block.ratio.log1p().sum().item<double>();
    return sum;
  }

  std::vector<double> EffectiveParameters() const override {
    std::vector<double> counts;
    counts.reserve(blocks_.size());
    for (const Block& block : blocks_) {
      counts.push_back((block.ratio / (1 + block.ratio)).sum().item<double>());
    }
    return counts;
  }

  at::Tensor Variance(const Jacobian& jacobian) const override {
    at::Tensor variance = at::zeros({jacobian[0].inputs.size(0)}, jacobian[0].inputs.options());
    for (size_t i = 0; i < blocks_.size(); ++i) {
      const Block& block = blocks_[i];
      const at::Tensor inputs = jacobian[i].inputs.mm(block.input_basis).square();
      const at::Tensor gradients = jacobian[i].gradients.mm(block.output_basis).square();
      variance += (inputs.mm(1 / (1 + block.ratio)) * gradients).sum(1) / block.precision;
    }
    return variance;
  }

 private:
  struct Block {
    at::Tensor input_basis;
    at::Tensor output_basis;
    at::Tensor curvature;  // The eigenvalues, [inputs, outputs].
    at::Tensor ratio;      // Of the data's precision to the prior's, for each eigenvalue.
    double precision;
  };
  std::vector<Block> blocks_;
};

}  // namespace

std::unique_ptr<Posterior> KroneckerPosterior(const Jacobian& training) {
  return std::make_unique<Kronecker>(training);
}

}  // namespace ksztau
