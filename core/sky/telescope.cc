#include "core/sky/telescope.h"

#include <ATen/Parallel.h>

#include <numbers>

#include "core/base/numeric.h"
#include "core/sim/grid.h"
#include "core/sky/cosine.h"
#include "core/sky/cpu/rows.h"

namespace ksztau {
namespace {

using std::numbers::pi;

class Telescope {
 public:
  Telescope(const Experiment& experiment, int side, double field_deg)
      : experiment_(experiment), side_(side), field_deg_(field_deg), transform_(side) {
    const auto beamed = [&](double ell) { return std::pow(experiment.Beam(ell), 2); };
    fixed_ = Variances(
        [&](double ell) { return beamed(ell) * LensedCmbPower(ell) + experiment.WhitePower(); });
    late_ksz_ = Variances([&](double ell) { return beamed(ell) * LateKszPower(ell); });
    foregrounds_ = Variances([&](double ell) { return experiment.ForegroundPower(ell); });

    // The kSZ map is not periodic, so it is mirrored at its edges. A Gaussian is a product over
    // axes.
    std::vector<float> beam(side);
    for (int i = 0; i < side; ++i)
      beam[i] = static_cast<float>(experiment.Beam(i * EllPerRadius(field_deg)));
    beam_ = at::outer(at::tensor(beam), at::tensor(beam));
  }

  std::vector<float> operator()(const StoredMap& map, int64_t index, uint32_t draw) const {
    // With the box in the key, datasets that share a seed do not share noise.
    const uint64_t key = experiment_.seed ^ (map.spec.seed * 0x9E3779B97F4A7C15);
    const auto counter = [&](int64_t number, RandomStream stream) {
      return Bits128{.a = static_cast<uint32_t>(number),
                     .b = static_cast<uint32_t>(index),
                     .c = draw,
                     .d = static_cast<uint32_t>(stream)};
    };
    const auto within = [](Range range, uint32_t word) {
      return std::lerp(range.low, range.high, word * 0x1p-32);
    };
    const Bits128 factors = Philox(counter(0, RandomStream::kAmplitudes), key);
    const at::Tensor amplitude =
        fixed_.add(late_ksz_, within(experiment_.late_ksz_factor, factors.a))
            .add_(foregrounds_, within(experiment_.foreground_factor, factors.b))
            .sqrt_();

    const int64_t pixels = int64_t{side_} * side_;
    const at::Tensor white = at::empty({RoundUp<int64_t>(pixels, 4)});
    auto* pairs = static_cast<Complex*>(white.data_ptr());
    // Runs of a fixed length round alike on any number of threads.
    constexpr int64_t kRun = 4096;
    const int64_t counters = white.numel() / 4;
    at::parallel_for(0, CeilDiv(counters, kRun), 1, [&](int64_t first, int64_t end) {
      for (int64_t i = first * kRun; i < end * kRun; i += kRun) {
        cpu::DrawGaussians(counter(i, RandomStream::kNoise), key, pairs + 2 * i,
                           std::min(kRun, counters - i));
      }
    });
    const at::Tensor added = at::fft_irfft2(
        at::fft_rfft2(white.slice(0, 0, pixels).view({side_, side_})).mul_(amplitude),
        {{side_, side_}});
    const at::Tensor ksz = at::from_blob(const_cast<float*>(map.ksz.data()), {side_, side_});
    const at::Tensor observed =
        transform_.ToMaps(transform_.ToModes(ksz).mul_(beam_)).add_(added).contiguous();
    return {observed.const_data_ptr<float>(), observed.const_data_ptr<float>() + pixels};
  }

 private:
  // What to multiply the white noise's power by, for each mode [ky, kx ≥ 0].
  at::Tensor Variances(const std::function<double(double ell)>& power) const {
    const double pixel = field_deg_ * pi / 180 / side_;
    // Each part of a complex Gaussian has half its variance.
    const double scale = 2 / std::pow(pixel * kCmbTemperatureK * 1e6, 2);
    std::vector<float> variances;
    for (int y = 0; y < side_; ++y) {
      for (int x = 0; x <= side_ / 2; ++x) {
        const double ell = 360 / field_deg_ * std::hypot(x, Frequency(y, side_));
        variances.push_back(ell > 0 ? static_cast<float>(scale * power(ell)) : 0);
      }
    }
    return at::tensor(variances).view({side_, -1});
  }

  Experiment experiment_;
  int side_;
  double field_deg_;
  CosineTransform transform_;
  at::Tensor fixed_;
  at::Tensor late_ksz_;
  at::Tensor foregrounds_;
  at::Tensor beam_;
};

}  // namespace

MapSet::Observer NewTelescope(const Experiment& experiment, int side, double field_deg) {
  return Telescope(experiment, side, field_deg);
}

}  // namespace ksztau
