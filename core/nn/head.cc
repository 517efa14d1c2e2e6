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

torch::Tensor HeadImpl::forward(const torch::Tensor& features) {
  torch::Tensor values = layers_.front()(features);
  for (size_t i = 1; i < layers_.size(); ++i) {
    values = layers_[i](torch::dropout(torch::relu(values), dropout_, is_training()));
  }
  if (linear_path_) values = values + linear_path_(features);
  return values.squeeze(1);
}

Jacobian HeadImpl::JacobianAt(const torch::Tensor& features) const {
  const auto exact = [](const torch::Tensor& tensor) {
    return tensor.detach().cpu().to(torch::kDouble);
  };
  std::vector<torch::Tensor> inputs = {exact(features)};
  for (size_t i = 0; i + 1 < layers_.size(); ++i) {
    inputs.push_back(
        torch::linear(inputs[i], exact(layers_[i]->weight), exact(layers_[i]->bias)).relu_());
  }
  const torch::Tensor ones = torch::ones({features.size(0), 1}, inputs[0].options());
  Jacobian jacobian(2 * layers_.size());
  torch::Tensor gradients = ones;
  for (size_t i = layers_.size(); i-- > 0;) {
    jacobian[2 * i] = {.inputs = inputs[i], .gradients = gradients};
    jacobian[2 * i + 1] = {.inputs = ones, .gradients = gradients};
    if (i > 0) gradients = gradients.mm(exact(layers_[i]->weight)) * (inputs[i] > 0);
  }
  if (linear_path_) jacobian.push_back({.inputs = inputs[0], .gradients = ones});
  return jacobian;
}

}  // namespace ksztau
