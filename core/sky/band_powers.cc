#include "core/sky/band_powers.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "core/base/error.h"
#include "core/cosmo/cosmology.h"
#include "core/sim/grid.h"

namespace ksztau {
namespace {

using std::numbers::pi;

std::vector<double> DefaultEdges(int side, double ell_step) {
  constexpr int kBands = 16;
  // The taper mixes lower modes with the mean. Half-way edges keep clear of the modes on the axes.
  constexpr double kFirstWaves = 2;
  std::vector<double> edges;
  for (int i = 0; i <= kBands; ++i) {
    const double waves = kFirstWaves * std::pow(side / 2.0 / kFirstWaves, 1.0 * i / kBands);
    edges.push_back(std::round((std::round(waves) - 0.5) * ell_step));
  }
  edges.erase(std::ranges::unique(edges).begin(), edges.end());
  return edges;
}

void RequireRising(const std::vector<double>& edges) {
  Require(edges.size() >= 2 && edges.size() <= BandPowers::kMaxBands + 1,
          "bands need 2 to {} edges, not {}", BandPowers::kMaxBands + 1, edges.size());
  for (size_t i = 1; i < edges.size(); ++i) {
    Require(edges[i - 1] >= 0 && edges[i] > edges[i - 1] && std::isfinite(edges[i]),
            "the edges of bands must be finite and rise from 0 or more, unlike {} and {}",
            edges[i - 1], edges[i]);
  }
}

}  // namespace

BandPowers::BandPowers(int side, double field_deg, std::vector<double> edges)
    : side_(side), edges_(std::move(edges)) {
  const double field = field_deg * pi / 180;
  const double ell_step = 2 * pi / field;
  if (edges_.empty()) edges_ = DefaultEdges(side, ell_step);
  RequireRising(edges_);

  double taper_squares = 0;
  for (int i = 0; i < side; ++i) {
    taper_.push_back(static_cast<float>(std::pow(std::sin(pi * i / (side - 1)), 2)));
    taper_squares += std::pow(taper_.back(), 2);
  }
  const double to_c_ell = std::pow(kCmbTemperatureK * 1e6 * field / side / taper_squares, 2);
  modes_in_band_.resize(edges_.size() - 1);
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x <= side / 2; ++x) {
      const double ell = ell_step * std::hypot(x, Frequency(y, side));
      const auto band = std::ranges::upper_bound(edges_, ell) - edges_.begin() - 1;
      const bool counts = ell > 0 && band >= 0 && band < std::ssize(modes_in_band_);
      // The others stand for their conjugates too.
      const int copies = x == 0 || IsNyquist(x, side) ? 1 : 2;
      band_of_mode_.push_back(static_cast<int16_t>(counts ? band : -1));
      weight_of_mode_.push_back(static_cast<float>(copies * to_c_ell * ell * (ell + 1) / (2 * pi)));
      if (counts) modes_in_band_[band] += copies;
    }
  }
  for (size_t i = 0; i < modes_in_band_.size(); ++i) {
    Require(modes_in_band_[i] > 0,
            "the band from ℓ = {} to {} is empty: these maps' modes are {:.1f} apart, and their "
            "Nyquist frequency is {:.0f}",
            edges_[i], edges_[i + 1], ell_step, ell_step * side / 2);
  }
}

std::vector<double> BandPowers::operator()(std::span<const float> map) const {
  const at::Tensor pixels = at::from_blob(const_cast<float*>(map.data()), {side_, side_});
  const at::Tensor taper = at::tensor(taper_);
  const at::Tensor modes =
      at::fft_rfft2((pixels - pixels.mean()).mul_(taper).mul_(taper.unsqueeze(1))).contiguous();
  const auto* values = static_cast<const std::complex<float>*>(modes.const_data_ptr());
  std::vector<double> powers(modes_in_band_.size());
  for (size_t i = 0; i < band_of_mode_.size(); ++i) {
    if (band_of_mode_[i] < 0) continue;
    powers[band_of_mode_[i]] += weight_of_mode_[i] * std::norm(std::complex<double>(values[i]));
  }
  for (size_t i = 0; i < powers.size(); ++i) powers[i] /= static_cast<double>(modes_in_band_[i]);
  return powers;
}

}  // namespace ksztau
