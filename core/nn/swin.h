#pragma once

#include <torch/nn/module.h>

#include <vector>

#include "core/nn/layers.h"
#include "core/nn/swin_shape.h"

namespace ksztau {

// The Swin transformer (Liu et al. 2021), for one-channel images of one size. All its weights learn
// until Freeze is called.
class Swin : public torch::nn::Module {
 public:
  explicit Swin(SwinShape shape);

  const SwinShape& shape() const { return shape_; }

  // Only the steps from `first_learning` on learn, and with `norms` every norm too.
  void Freeze(int first_learning, bool norms = false);
  // Sets the precision of matrix products, and packs the frozen weights. Call it again once those
  // change or move.
  void Prepare(at::ScalarType precision);
  // Makes the weights in fp32 the same as products in bf16 see them.
  void RoundMatricesToBf16();

  // Runs steps first … end − 1, from fp32 to fp32. Before the first step are images
  // [batch, side, side], between steps tokens [batch, across, across, width], and after the last
  // features [batch, width].
  at::Tensor Run(const at::Tensor& input, int first, int end) const;
  at::Tensor Features(const at::Tensor& images) const { return Run(images, 0, shape_.Steps()); }

 private:
  at::Tensor RunAtOnce(at::Tensor values, int first, int end) const;

  SwinShape shape_;
  std::vector<std::vector<std::shared_ptr<Layer>>> steps_;
};

}  // namespace ksztau
