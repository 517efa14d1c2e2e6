#include "core/sky/summaries.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/nn/state.h"
#include "core/sky/cpu/rows.h"

namespace ksztau {
namespace {

using std::numbers::pi;

constexpr double kFirstEdgeRadius = 3;
constexpr int64_t kMinModesPerBand = 6;
constexpr double kMinWaveletRadius = 4;
// The velocity varies on larger scales than this, whatever the pixels' size.
constexpr int64_t kEnvelopeReach = 128;
// Keeps the logarithms and ratios of a blank map finite.
constexpr double kTiny = 1e-20;

// For each row of modes, how many lie within this radius.
at::Tensor CountsWithin(const at::Tensor& radii, double radius) {
  return at::searchsorted(radii, at::full({radii.size(0), 1}, radius, at::kDouble),
                          /*out_int32=*/false, /*right=*/true);
}

// The edges run up to the Nyquist frequency, evenly spaced in log radius. A band with too few modes
// joins the next.
at::Tensor BandEnds(const at::Tensor& radii, int bands, double min_radius) {
  const auto side = static_cast<double>(radii.size(0));
  const double first = std::max(kFirstEdgeRadius, min_radius);
  std::vector<at::Tensor> ends = {CountsWithin(radii, min_radius)};
  for (int band = 1; band <= bands; ++band) {
    const double edge = side * std::pow(first / side, 1 - static_cast<double>(band) / bands);
    const at::Tensor within = CountsWithin(radii, edge);
    if ((within - ends.back()).sum().item<int64_t>() >= kMinModesPerBand) ends.push_back(within);
  }
  return at::cat(ends, 1);
}

// [maps, band], in fp64.
at::Tensor SquaresInBands(const at::Tensor& modes, const at::Tensor& ends) {
  const int64_t maps = modes.size(0);
  const int64_t side = modes.size(1);
  const int64_t bands = ends.size(1) - 1;
  if (!modes.is_cpu()) {
    const at::Tensor running =
        at::constant_pad_nd(modes.to(at::kDouble).square_().cumsum(2), {1, 0});
    return running.gather(2, ends.expand({maps, -1, -1})).diff().sum(1).clamp_min(0);
  }
  const at::Tensor sums = at::zeros({maps, bands}, at::kDouble);
  const at::Tensor rows = modes.contiguous();
  for (int64_t row = 0; row < maps * side; ++row) {
    cpu::AddSquares(rows.const_data_ptr<float>() + row * side,
                    ends.const_data_ptr<int64_t>() + row % side * (bands + 1),
                    sums.data_ptr<double>() + row / side * bands, bands);
  }
  return sums;
}

// [mode, band]: the means over radii up to 4, then up to 8, and so on.
at::Tensor OctaveBands(int64_t reach) {
  const at::Tensor radii = ModeRadii(reach).flatten();
  std::vector<at::Tensor> bands;
  for (int64_t low = 0, high = 4; high <= reach; low = high, high *= 2) {
    const at::Tensor within = ((radii > low) & (radii <= high)).to(at::kFloat);
    bands.push_back(within / within.sum());
  }
  return at::stack(bands, 1);
}

// From amplitudes [maps, scale, pixel]: for each scale how sparse and how peaked its field is, and
// for each pair of scales how they go together.
at::Tensor Moments(const at::Tensor& amplitude) {
  const auto pixels = static_cast<double>(amplitude.size(2));
  const at::Tensor mean = amplitude.mean(2);
  const at::Tensor kurtosis = amplitude.square().square_().mean(2);
  const at::Tensor covariance = at::bmm(amplitude, amplitude.transpose(1, 2)) / pixels -
                                mean.unsqueeze(1) * mean.unsqueeze(2);
  const at::Tensor pairs =
      at::triu_indices(mean.size(1), mean.size(1), 1, mean.options().dtype(at::kLong));
  return at::cat({mean, at::log(kurtosis + kTiny),
                  covariance.flatten(1).index_select(1, pairs[0] * mean.size(1) + pairs[1])},
                 1);
}

}  // namespace

Summaries::Summaries(int64_t side, Counts counts, double min_radius)
    : transform_(register_module("transform", std::make_shared<CosineTransform>(side))) {
  const auto length = static_cast<double>(side);
  const at::Tensor radii = ModeRadii(side);
  band_ends_ = RegisterDerived(*this, "band_ends", BandEnds(radii, counts.bands, min_radius));
  modes_per_band_ = RegisterDerived(*this, "modes_per_band", band_ends_.diff().sum(0));

  for (int octave = 1; octave <= counts.octaves; ++octave) {
    const double peak = std::ldexp(length, -octave);
    if (peak < std::max(kMinWaveletRadius, min_radius / std::numbers::sqrt2)) break;
    const auto reach = static_cast<int64_t>(std::ceil(2 * peak));
    const at::Tensor octaves_off = at::log2(radii.slice(0, 0, reach).slice(1, 0, reach) / peak);
    wavelets_.push_back(
        RegisterDerived(*this, "wavelet" + std::to_string(octave),
                        at::cos(octaves_off.clamp(-1, 1) * (pi / 2)).square().to(at::kFloat)));
  }
  envelopes_ = std::clamp<int64_t>(std::ssize(wavelets_) - 1, 0, counts.envelopes);
  envelope_bands_ =
      RegisterDerived(*this, "envelope_bands", OctaveBands(std::min(side, kEnvelopeReach)));
}

int64_t Summaries::Size() const {
  const int64_t scales = std::ssize(wavelets_);
  return Bands() + 2 * scales + scales * (scales - 1) / 2 + envelopes_ * envelope_bands_.size(1);
}

at::Tensor Summaries::operator()(const at::Tensor& maps) const {
  // Removing the mean first keeps a large offset's rounding out of the other modes.
  const at::Tensor centred = maps - maps.mean({1, 2}, /*keepdim=*/true);
  const at::Tensor modes = transform_->ToModes(centred);
  at::Tensor powers = LogBandPowers(modes);
  if (wavelets_.empty()) return powers;
  const at::Tensor amplitudes = Amplitudes(modes);
  std::vector<at::Tensor> parts = {powers, Moments(amplitudes.flatten(2))};
  if (envelopes_ > 0) parts.push_back(EnvelopeSpectra(amplitudes));
  return at::cat(parts, 1);
}

at::Tensor Summaries::LogBandPowers(const at::Tensor& modes) const {
  return at::log(SquaresInBands(modes, band_ends_) / modes_per_band_ + kTiny).to(at::kFloat);
}

// [maps, scale, side, side]: the size of each scale's field, with its RMS divided out.
at::Tensor Summaries::Amplitudes(const at::Tensor& modes) const {
  std::vector<at::Tensor> fields;
  for (const at::Tensor& wavelet : wavelets_) {
    const int64_t reach = wavelet.size(0);
    fields.push_back(transform_->ToMaps(modes.slice(1, 0, reach).slice(2, 0, reach) * wavelet));
  }
  const at::Tensor amplitudes = at::stack(fields, 1).abs_();
  return amplitudes.div_(amplitudes.norm(2, {2, 3}, /*keepdim=*/true) / modes.size(1) + kTiny);
}

// Small-scale power follows the square of the velocity, and varies less across a map the longer
// reionization lasts. A product of two scales' envelopes has that without their own noise.
at::Tensor Summaries::EnvelopeSpectra(const at::Tensor& amplitudes) const {
  const at::Tensor modes =
      transform_->ToModes(amplitudes.slice(1, 0, envelopes_ + 1), kEnvelopeReach).flatten(2);
  return (modes.slice(1, 0, envelopes_) * modes.slice(1, 1)).matmul(envelope_bands_).flatten(1);
}

}  // namespace ksztau
