#include "core/nn/check.h"

#include <torch/utils.h>

#include "core/base/timing.h"
#include "core/device/torch_device.h"
#include "core/nn/swin.h"

namespace ksztau {
namespace {

void Place(Swin& swin, const Device& device, bool bf16, int first_learning) {
  swin.to(ToTorch(device));
  swin.Freeze(first_learning);
  swin.Prepare(bf16 ? at::kBFloat16 : at::kFloat);
}

std::pair<at::Tensor, at::Tensor> FeaturesAndGradients(const SwinShape& shape, const Device& device,
                                                       bool bf16) {
  torch::manual_seed(1);
  Swin swin(shape);
  const at::Tensor images = at::randn({2, shape.side, shape.side});
  const at::Tensor direction = at::randn({shape.Features()});
  Place(swin, device, bf16, shape.Steps() - 3);
  const at::Tensor features = swin.Features(images.to(ToTorch(device))).cpu();
  (features * direction).sum().backward();
  std::vector<at::Tensor> gradients;
  for (const at::Tensor& weights : swin.parameters()) {
    if (weights.requires_grad()) gradients.push_back(weights.grad().cpu().flatten());
  }
  return {features.detach(), at::cat(gradients)};
}

double Relative(const at::Tensor& found, const at::Tensor& expected) {
  return ((found - expected).norm() / expected.norm()).item<double>();
}

}  // namespace

SwinDifference CompareSwinWithHost(const SwinShape& shape, const Device& device, bool bf16) {
  const auto found = FeaturesAndGradients(shape, device, bf16);
  const auto expected = FeaturesAndGradients(shape, {}, /*bf16=*/false);
  return {.features = Relative(found.first, expected.first),
          .gradients = Relative(found.second, expected.second)};
}

double SwinSecondsPerImage(const SwinShape& shape, const Device& device, bool bf16, int64_t batch) {
  Swin swin(shape);
  Place(swin, device, bf16, shape.Steps());
  const c10::InferenceMode inference;
  const at::Tensor images = at::randn({batch, shape.side, shape.side}).to(ToTorch(device));
  return MedianSeconds([&] { swin.Features(images).cpu(); }) / static_cast<double>(batch);
}

}  // namespace ksztau
