#pragma once

#include <ATen/ATen.h>

#include <span>
#include <vector>

#include "core/device/device.h"
#include "core/sim/sightlines.h"

namespace ksztau {

// Sightlines, copied to a device.
class Projection {
 public:
  Projection(const LightCone& cone, const Sightlines& sightlines, const Device& device);

  // Σ weights[z] · counts[z] along each sightline, for int32 counts [z, y, x]. The map is as wide
  // as a plane, row by row.
  std::vector<float> operator()(const at::Tensor& counts, std::span<const float> weights) const;

 private:
  at::Tensor LowPassRowsToColumns(const at::Tensor& image, int64_t pixels) const;

  Device device_;
  int first_plane_;
  int planes_;
  int samples_;
  int taps_;
  int64_t span_;  // Zero if there is no filter.
  at::Tensor first_cells_;
  at::Tensor tap_weights_;
  at::Tensor low_pass_;
};

}  // namespace ksztau
