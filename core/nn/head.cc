#include "core/nn/head.h"

namespace ksztau {

HeadImpl::HeadImpl(int64_t features, const std::vector<int>& hidden, bool linear_path,
                   double dropout)
    : dropout_(dropout) {
  int64_t inputs = features;
  for (size_t i = 0; i <= hidden.size(); ++i) {
    const int64_t outputs = i < hidden.size() ? hidden[i] : 1;
    layers_.emplace_back(
        register_module("fc" + std::to_string(i), torch::nn::Linear(inputs, outputs)));
    inputs = outputs;
  }
  if (linear_path) {
    linear_path_ = register_module(
        "linear_path", torch::nn::Linear(torch::nn::LinearOptions(features, 1).bias(false)));
  }
}

std::vector<torch::Tensor> HeadImpl::Inputs(const torch::Tensor& features, double dropout) const {
  std::vector<torch::Tensor> inputs = {features};
  for (size_t i = 0; i + 1 < layers_.size(); ++i) {
    const torch::Tensor values =
        torch::linear(inputs[i], layers_[i]->weight.to(features), layers_[i]->bias.to(features));
    inputs.push_back(torch::dropout(values.relu_(), dropout, /*train=*/true));
  }
  return inputs;
}

torch::Tensor HeadImpl::Outputs(const std::vector<torch::Tensor>& inputs) const {
  const torch::Tensor values =
      torch::linear(inputs.back(), layers_.back()->weight, layers_.back()->bias);
  if (linear_path_) values.addmm_(inputs.front(), linear_path_->weight.t());
  return values.squeeze(1);
}

Jacobian HeadImpl::Backwards(const std::vector<torch::Tensor>& inputs, torch::Tensor gradients,
                             double dropout) const {
  const torch::Tensor ones = torch::ones_like(gradients);
  Jacobian jacobian(2 * layers_.size());
  if (linear_path_) jacobian.push_back({.inputs = inputs[0], .gradients = gradients});
  for (size_t i = layers_.size(); i-- > 0;) {
    jacobian[2 * i] = {.inputs = inputs[i], .gradients = gradients};
    jacobian[2 * i + 1] = {.inputs = ones, .gradients = gradients};
    if (i == 0) break;
    // An input is zero wherever ReLU or dropout has cut the way back.
    const torch::Tensor back =
        torch::addmm(inputs[i], gradients, layers_[i]->weight.to(gradients), 0, 1 / (1 - dropout));
    gradients = torch::threshold_backward(back, inputs[i], 0);
  }
  return jacobian;
}

torch::Tensor HeadImpl::forward(const torch::Tensor& features) const {
  return Outputs(Inputs(features, 0));
}

torch::Tensor HeadImpl::Learn(const torch::Tensor& features, const torch::Tensor& targets,
                              double scale) {
  const torch::NoGradGuard no_gradients;
  const std::vector<torch::Tensor> inputs = Inputs(features, dropout_);
  const torch::Tensor errors = Outputs(inputs).sub_(targets);
  const Jacobian blocks = Backwards(inputs, (2 * scale * errors).unsqueeze(1), dropout_);
  const auto of_matrix = [](const JacobianBlock& block) {
    return block.gradients.t().mm(block.inputs);
  };
  for (size_t i = 0; i < layers_.size(); ++i) {
    layers_[i]->weight.mutable_grad() = of_matrix(blocks[2 * i]);
    layers_[i]->bias.mutable_grad() = blocks[2 * i].gradients.sum(0);
  }
  if (linear_path_) linear_path_->weight.mutable_grad() = of_matrix(blocks.back());
  if (features.requires_grad()) {
    const torch::Tensor back = blocks.front().gradients.mm(layers_.front()->weight);
    if (linear_path_) back.addmm_(blocks.back().gradients, linear_path_->weight);
    features.backward(back);
  }
  return errors;
}

Jacobian HeadImpl::JacobianAt(const torch::Tensor& features) const {
  const torch::NoGradGuard no_gradients;
  return Backwards(Inputs(features.detach().cpu().to(torch::kDouble), 0),
                   torch::ones({features.size(0), 1}, torch::kDouble), 0);
}

}  // namespace ksztau
