#include "core/laplace/posterior.h"

namespace ksztau {
namespace {

// A block of G that is diagonal in a basis of its inputs and one of its outputs, where the prior is
// added exactly. An undefined basis is the plain one.
struct Block {
  at::Tensor input_basis{};
  at::Tensor output_basis{};
  at::Tensor curvature{};  // [inputs, outputs]
  at::Tensor ratio{};      // Of the data's precision to the prior's, for each of those.
  double precision = 0;
};

at::Tensor SquaresIn(const at::Tensor& basis, const at::Tensor& rows) {
  return (basis.defined() ? rows.mm(basis) : rows).square();
}

class Factored : public Posterior {
 public:
  explicit Factored(std::vector<Block> blocks) : blocks_(std::move(blocks)) {}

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

  std::vector<double> EffectiveParameters() override {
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
      const at::Tensor inputs = SquaresIn(block.input_basis, jacobian[i].inputs);
      const at::Tensor gradients = SquaresIn(block.output_basis, jacobian[i].gradients);
      variance += (inputs.mm(1 / (1 + block.ratio)) * gradients).sum(1) / block.precision;
    }
    return variance;
  }

 private:
  std::vector<Block> blocks_;
};

}  // namespace

// Each block of G is (Σ a aᵀ / N) ⊗ (Σ g gᵀ).
std::unique_ptr<Posterior> KroneckerPosterior(const Jacobian& training) {
  std::vector<Block> blocks;
  for (const auto& [inputs, gradients] : training) {
    const auto [input_values, input_basis] =
        at::linalg_eigh(inputs.t().mm(inputs) / inputs.size(0));
    const auto [output_values, output_basis] = at::linalg_eigh(gradients.t().mm(gradients));
    blocks.push_back(
        {.input_basis = input_basis,
         .output_basis = output_basis,
         .curvature = at::outer(input_values.clamp_min(0), output_values.clamp_min(0))});
  }
  return std::make_unique<Factored>(std::move(blocks));
}

std::unique_ptr<Posterior> DiagonalPosterior(const Jacobian& training) {
  std::vector<Block> blocks;
  for (const auto& [inputs, gradients] : training) {
    blocks.push_back({.curvature = inputs.square().t().mm(gradients.square())});
  }
  return std::make_unique<Factored>(std::move(blocks));
}

}  // namespace ksztau
