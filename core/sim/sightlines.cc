#include "core/sim/sightlines.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "core/base/numeric.h"

namespace ksztau {
namespace {

using std::numbers::pi;

constexpr double kRollOff = 0.05;
// Extra sky on each side of the map, wide enough for the low-pass filter's ringing to die out.
constexpr int kPaddingPixels = 48;
// This width, in samples, and oversampling keep aliases near 1e-4.
constexpr double kKernelWidth = 5;
constexpr double kOversampling = 1.55;
constexpr int kSkyTaps = 4;

double CutFrequency(const BoxSpec& box) {
  return box.cosmology.DistanceMpcH(box.z_near) / box.cosmology.DistanceMpcH(box.z_far);
}

// The "exponential of semicircle", lowered so that it is continuous at its ends.
double Kernel(double offset_samples) {
  constexpr double kSharpness = 0.97 * pi * kKernelWidth * (1 - 0.5 / kOversampling);
  const double u = 2 * offset_samples / kKernelWidth;
  return u * u < 1 ? std::expm1(kSharpness * std::sqrt(1 - u * u)) / std::exp(kSharpness) : 0;
}

double KernelResponse(double cycles_per_sample) {
  return Integrate([&](double t) { return Kernel(t) * std::cos(2 * pi * cycles_per_sample * t); },
                   -kKernelWidth / 2, kKernelWidth / 2, 128);
}

// Calls `resample` with the size of a pixel on each visible plane, in cells.
std::vector<Sightlines::Resampling> ResamplePlanes(
    const BoxSpec& box, const LightCone& cone,
    const std::function<Sightlines::Resampling(double pixel_cells)>& resample) {
  const double far_mpc_h = box.cosmology.DistanceMpcH(box.z_far);
  std::vector<Sightlines::Resampling> planes(cone.Size());
  for (int i = 0; i < cone.Size(); ++i) {
    if (cone.IsVisible(i)) planes[i] = resample(cone.planes[i].distance_mpc_h / far_mpc_h);
  }
  return planes;
}

Sightlines NearestCells(const BoxSpec& box, const LightCone& cone) {
  const int n = box.grid.n_side;
  const double centre = box.grid.CentreNode();
  const auto resample = [&](double pixel_cells) {
    Sightlines::Resampling plane{.first_cell = {}, .weights = std::vector<float>(n, 1)};
    for (int pixel = 0; pixel < n; ++pixel) {
      const double node = centre + (pixel - centre) * pixel_cells;
      plane.first_cell.push_back(Wrap(static_cast<int>(std::lround(node)), n));
    }
    return plane;
  };
  return {.samples = n, .taps = 1, .planes = ResamplePlanes(box, cone, resample), .low_pass = {}};
}

Sightlines BandLimited(const BoxSpec& box, const LightCone& cone) {
  const int n = box.grid.n_side;
  const double centre = box.grid.CentreNode();
  const int span = n + 2 * kPaddingPixels;
  const double samples_per_pixel =
      std::max(kKernelWidth / kSkyTaps, kOversampling * CutFrequency(box));
  const int samples = RoundUp(static_cast<int>(std::ceil(samples_per_pixel * span)), 16);
  const double sample_pixels = static_cast<double>(span) / samples;

  const auto resample = [&](double pixel_cells) {
    const double sample_cells = sample_pixels * pixel_cells;
    Sightlines::Resampling plane;
    for (int sample = 0; sample < samples; ++sample) {
      const double node = centre + (sample * sample_pixels - kPaddingPixels - centre) * pixel_cells;
      const int first = static_cast<int>(std::ceil(node - kKernelWidth / 2 * sample_cells));
      plane.first_cell.push_back(Wrap(first, n));
      for (int cell = first; cell < first + kSkyTaps; ++cell) {
        plane.weights.push_back(
            static_cast<float>(Kernel((cell - node) / sample_cells) / sample_cells));
      }
    }
    return plane;
  };

  std::vector<std::complex<float>> low_pass;
  for (int i = 0; i < span; ++i) {
    const double waves = Frequency(i, span);
    const double gain =
        BandLimit(box, 2 * waves / span) / KernelResponse(waves / samples) / samples;
    low_pass.emplace_back(std::polar(gain, 2 * pi * waves * kPaddingPixels / span));
  }
  return {.samples = samples,
          .taps = kSkyTaps,
          .planes = ResamplePlanes(box, cone, resample),
          .low_pass = std::move(low_pass)};
}

}  // namespace

Sightlines MakeSightlines(const BoxSpec& box, const LightCone& cone) {
  return box.geometry == Geometry::kSky ? BandLimited(box, cone) : NearestCells(box, cone);
}

double BandLimit(const BoxSpec& box, double frequency) {
  const double below_cut =
      std::clamp((CutFrequency(box) - std::abs(frequency)) / kRollOff, 0.0, 1.0);
  return (1 - std::cos(pi * below_cut)) / 2;
}

}  // namespace ksztau
