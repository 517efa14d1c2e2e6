#include "tests/support/band_powers.h"

#include <fftw3.h>

#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

#include "core/cosmo/cosmology.h"
#include "core/sim/grid.h"

namespace ksztau {

using std::numbers::pi;

std::vector<Multipole> TaperedSpectrum(const std::vector<float>& ksz, double field_deg) {
  const auto pixels = static_cast<double>(ksz.size());
  const int n = static_cast<int>(std::lround(std::sqrt(pixels)));
  const double mean = std::accumulate(ksz.begin(), ksz.end(), 0.0) / pixels;
  const auto hann = [&](int i) { return std::pow(std::sin(pi * i / (n - 1)), 2); };
  std::vector<std::complex<float>> modes(ksz.size());
  double taper_power = 0;
  for (int i = 0; i < n * n; ++i) {
    const double taper = hann(i / n) * hann(i % n);
    modes[i] = static_cast<float>((ksz[i] - mean) * kCmbTemperatureK * 1e6 * taper);
    taper_power += taper * taper;
  }
  auto* data = reinterpret_cast<fftwf_complex*>(modes.data());
  fftwf_plan plan = fftwf_plan_dft_2d(n, n, data, data, FFTW_FORWARD, FFTW_ESTIMATE);
  fftwf_execute(plan);
  fftwf_destroy_plan(plan);

  const double field = field_deg * pi / 180;
  std::vector<Multipole> spectrum(ksz.size());
  for (int i = 0; i < n * n; ++i) {
    spectrum[i] = {.ell = 2 * pi / field * std::hypot(Frequency(i / n, n), Frequency(i % n, n)),
                   .power_uk2 = std::norm(modes[i]) * field * field / pixels / taper_power};
  }
  return spectrum;
}

double MeanBandPower(const std::vector<Multipole>& spectrum, double low, double high) {
  double sum = 0;
  int count = 0;
  for (const auto& [ell, power] : spectrum) {
    if (ell < low || ell >= high) continue;
    sum += ell * (ell + 1) * power / (2 * pi);
    ++count;
  }
  return sum / count;
}

}  // namespace ksztau
