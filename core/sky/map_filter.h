#pragma once

#include "core/sky/cosine.h"

namespace ksztau {

// Removes a map's modes below some ℓ, and can flatten the spectrum of the rest. The edges are
// tapered first, or the primary CMB would spill from them into every scale.
class MapFilter : public torch::nn::Module {
 public:
  MapFilter(int64_t side, double field_deg, double min_ell);

  // [maps, side, side] → the same.
  at::Tensor operator()(const at::Tensor& maps) const;

  // The mean power in each ring of modes, summed over these maps.
  at::Tensor RingPowers(const at::Tensor& maps) const;
  // From now on, maps with this power come out with unit power.
  void Whiten(const at::Tensor& ring_powers);

 private:
  at::Tensor ModesOf(const at::Tensor& maps) const;

  std::shared_ptr<CosineTransform> transform_;
  at::Tensor taper_;
  at::Tensor kept_;
  at::Tensor ring_of_mode_;
  at::Tensor gain_of_ring_;
};

}  // namespace ksztau
