#include "core/sim/tensor/projection.h"

#include "core/device/torch_device.h"
#include "core/sim/tensor/transforms.h"

namespace ksztau {

Projection::Projection(const LightCone& cone, const Sightlines& sightlines, const Device& device)
    : device_(device),
      first_plane_(cone.margin),
      planes_(cone.Size() - 2 * cone.margin),
      samples_(sightlines.samples),
      taps_(sightlines.taps),
      span_(std::ssize(sightlines.low_pass)) {
  std::vector<int> first_cells;
  std::vector<float> weights;
  for (const Sightlines::Resampling& plane : sightlines.planes) {
    first_cells.insert(first_cells.end(), plane.first_cell.begin(), plane.first_cell.end());
    weights.insert(weights.end(), plane.weights.begin(), plane.weights.end());
  }
  first_cells_ = Upload(first_cells, ToTorch(device));
  tap_weights_ = Upload(weights, ToTorch(device));
  if (span_ > 0) low_pass_ = Upload(sightlines.low_pass, ToTorch(device)).view(at::kComplexFloat);
}

std::vector<float> Projection::operator()(const at::Tensor& counts,
                                          std::span<const float> weights) const {
  const int64_t pixels = counts.size(2);
  const at::Tensor plane_weights =
      Upload(std::vector(weights.begin() + first_plane_, weights.end()), counts.device());
  at::Tensor image = at::empty({samples_, samples_}, counts.options().dtype(at::kFloat));
  kernel::Launch(device_, {.inner = samples_, .middle = samples_, .outer = 1},
                 kernel::SumPlanes{.n_side = static_cast<int>(pixels),
                                   .planes = planes_,
                                   .samples = samples_,
                                   .taps = taps_,
                                   .first_cells = Data<int>(first_cells_),
                                   .tap_weights = Data<float>(tap_weights_),
                                   .plane_weights = Data<float>(plane_weights),
                                   .counts = Data<int32_t>(counts[first_plane_]),
                                   .image = Data<float>(image)});
  if (span_ > 0) image = LowPassRowsToColumns(LowPassRowsToColumns(image, pixels), pixels);
  image = image.contiguous().cpu();
  return {Data<float>(image), Data<float>(image) + image.numel()};
}

at::Tensor Projection::LowPassRowsToColumns(const at::Tensor& image, int64_t pixels) const {
  const int64_t modes = span_ / 2 + 1;
  const at::Tensor passed = at::fft_rfft(image).narrow(1, 0, modes) * low_pass_.narrow(0, 0, modes);
  return at::fft_irfft(passed, span_, -1, kUnnormalised).narrow(1, 0, pixels).t().contiguous();
}

}  // namespace ksztau
