#include "core/sky/telescope.h"

#include <torch/utils.h>

#include <numbers>

#include "core/base/error.h"
#include "core/sky/map_filter.h"
#include "tests/support/throws.h"

namespace ksztau {
namespace {

using std::numbers::pi;

constexpr int kSide = 256;
constexpr double kFieldDeg = 4;
constexpr double kMicrokelvin = 1e-6 / kCmbTemperatureK;
constexpr double kPixel = kFieldDeg * pi / 180 / kSide;

at::Tensor Observe(const Experiment& experiment, const at::Tensor& ksz, int64_t index,
                   uint32_t draw = 0, uint64_t box = 1) {
  StoredMap map;
  map.ksz = {ksz.const_data_ptr<float>(), static_cast<size_t>(ksz.numel())};
  map.spec.seed = box;
  return at::tensor(NewTelescope(experiment, kSide, kFieldDeg)(map, index, draw))
      .view({kSide, kSide});
}

const at::Tensor kNoKsz = at::zeros({kSide, kSide});

// Each mode's power in µK² sr. What the telescope adds is periodic, so it needs no taper.
at::Tensor Power(const at::Tensor& map) {
  return at::fft_fft2(map.to(at::kDouble) / kMicrokelvin).abs().square() *
         std::pow(kPixel / kSide, 2);
}

at::Tensor Ells() {
  const at::Tensor waves = at::fft_fftfreq(kSide, 1.0 / kSide, at::kDouble);
  return 360 / kFieldDeg * at::hypot(waves.unsqueeze(0), waves.unsqueeze(1));
}

void ExpectSpectrum(Experiment experiment, const std::function<double(double)>& expected) {
  constexpr int kMaps = 8;
  experiment.late_ksz_factor = experiment.foreground_factor = {.low = 1, .high = 1};
  at::Tensor ratio = at::zeros({kSide, kSide}, at::kDouble);
  for (int i = 0; i < kMaps; ++i) ratio += Power(Observe(experiment, kNoKsz, i)) / kMaps;
  const at::Tensor ell = Ells();
  for (int64_t i = 1; i < ell.numel(); ++i)
    ratio.data_ptr<double>()[i] /= expected(ell.data_ptr<double>()[i]);
  for (int low = 50; low < 16000; low += std::min(low, 1000)) {
    const at::Tensor band = ratio.index({(ell >= low) & (ell < low + std::min(low, 1000))});
    const double error = std::sqrt(2.0 / kMaps / static_cast<double>(band.numel()));
    EXPECT_NEAR(band.mean().item<double>(), 1, 4 * error) << "from ℓ = " << low;
  }
}

double PowerOf(double d_ell, double ell) { return 2 * pi * d_ell / ell / (ell + 1); }

double BeamSquared(double fwhm_arcmin, double ell) {
  return std::exp(-std::pow(ell * fwhm_arcmin / 2.354820 * pi / 10800, 2));
}

TEST(Telescope, APresetsSpectrumIsItsInputsWithinSamplingError) {
  for (const auto& [name, beam, white, residual] : {std::tuple{"so", 1.4, 3.8, 25.0},
                                                    {"s4", 1.4, 2.1, 14.0},
                                                    {"spt3g", 1.2, 2.5, 14.0},
                                                    {"hd", 0.25, 0.8, 1.8}}) {
    SCOPED_TRACE(name);
    const double noise = std::pow(white * pi / 10800, 2);
    const double foregrounds = PowerOf(residual, 3000) - noise / BeamSquared(beam, 3000);
    ExpectSpectrum(PresetExperiment(name), [&](double ell) {
      const double late_ksz = PowerOf(1.38 * std::pow(ell / 3000, 0.21), ell);
      return noise + BeamSquared(beam, ell) * (LensedCmbPower(ell) + late_ksz + foregrounds);
    });
  }
  EXPECT_NEAR(LensedCmbPower(1000) / PowerOf(1064, 1000), 1, 0.01);
  EXPECT_NEAR(LensedCmbPower(3000) / PowerOf(28, 3000), 1, 0.02);
}

TEST(Telescope, ATableIsFollowedAndGoesOnAsWhiteNoise) {
  ExpectSpectrum({.beam_arcmin = 2, .noise_table = {{100, 1e-6}, {8000, 8e-5}}}, [](double ell) {
    const double last = std::clamp(ell, 100.0, 8000.0);
    return BeamSquared(2, ell) * (LensedCmbPower(ell) + LateKszPower(ell)) +
           BeamSquared(2, std::min(ell, last)) * 1e-8 * last;
  });
}

TEST(Telescope, TheBeamSmoothsTheKszMap) {
  const Experiment experiment = PresetExperiment("so");
  // An odd number of half waves, which is not periodic.
  const at::Tensor position = (at::arange(kSide) + 0.5) * (pi / kSide);
  const at::Tensor wave =
      100 * kMicrokelvin * at::outer((70 * position).cos(), (101 * position).cos());
  const at::Tensor seen = Observe(experiment, wave, 0) - Observe(experiment, kNoKsz, 0);
  const double beam = std::sqrt(BeamSquared(1.4, 180 / kFieldDeg * std::hypot(70, 101)));
  EXPECT_LT((seen - beam * wave).abs().max().item<double>(), 0.01 * kMicrokelvin);
}

TEST(Telescope, EachMapDrawsItsAmplitudesAndNoise) {
  Experiment experiment = PresetExperiment("hd");
  const at::Tensor first = Observe(experiment, kNoKsz, 0);
  EXPECT_TRUE(first.equal(Observe(experiment, kNoKsz, 0)));
  for (const at::Tensor& other :
       {Observe(experiment, kNoKsz, 1), Observe(experiment, kNoKsz, 0, /*draw=*/1),
        Observe(experiment, kNoKsz, 0, 0, /*box=*/2)}) {
    EXPECT_GT((other - first).std().item<double>(), 0.8 * first.std().item<double>());
  }

  experiment = {.foreground_uk2 = 1000, .foreground_factor = {.low = 1, .high = 3}};
  const at::Tensor factors = at::empty({60}, at::kDouble);
  for (int i = 0; i < factors.numel(); ++i) {
    factors[i] =
        Power(Observe(experiment, kNoKsz, i)).index({Ells() > 6000}).mean() / PowerOf(1000, 3000);
  }
  EXPECT_NEAR(factors.min().item<double>(), 1.07, 0.1);
  EXPECT_NEAR(factors.max().item<double>(), 2.93, 0.1);
}

TEST(Telescope, RefusesCoarseMapsAndTablesOfAnotherQuantity) {
  const Experiment so = PresetExperiment("so");
  EXPECT_REFUSAL(Validate(so, 256, 16.29), InvalidInput, "reach ℓ = 2829");
  EXPECT_NO_THROW(Validate(so, 512, 16.29));
  const auto with = [](std::vector<NoiseSample> table) {
    Validate({.noise_table = std::move(table)}, 1024, 16.29);
  };
  EXPECT_REFUSAL(with({{100, 25}, {8000, 25}}), InvalidInput, "no factor of ℓ");
  EXPECT_REFUSAL(with({{100, 1e-18}, {8000, 1e-18}}), InvalidInput, "µK² sr");
  EXPECT_REFUSAL(with({{100, 1e-5}, {4000, 1e-5}}), InvalidInput, "must span");
  EXPECT_REFUSAL(with({{8000, 1e-5}, {100, 1e-5}}), InvalidInput, "rising");
  EXPECT_REFUSAL(with({{100, NAN}, {8000, 1e-5}}), InvalidInput, "positive");
}

TEST(MapFilter, KeepsTheCmbOfAPatchFromSpillingIntoSmallScales) {
  // Half a map is not periodic, and here holds the CMB alone.
  constexpr int kHalf = kSide / 2;
  const Experiment bare{.late_ksz_factor = {.low = 0, .high = 0}};
  const MapFilter filter(kHalf, kFieldDeg / 2, 2000);
  std::vector<at::Tensor> patches(16);
  for (int i = 0; i < std::ssize(patches); ++i) {
    patches[i] = Observe(bare, kNoKsz, i).slice(0, 0, kHalf).slice(1, 0, kHalf) / kMicrokelvin;
  }
  const at::Tensor rings = filter.RingPowers(at::stack(patches)) * (kPixel * kPixel / 16);
  const double taper_power = std::pow(1 - 2 * 0.25 * (1 - 3.0 / 8), 2);
  EXPECT_EQ(rings[20].item<double>(), 0);
  for (const int ring : {60, 80, 100}) {
    EXPECT_NEAR(rings[ring].item<double>() / taper_power / LensedCmbPower(90 * (ring + 0.5)), 1,
                0.2)
        << ring;
  }
}

TEST(MapFilter, WhitensWhatItKeeps) {
  torch::manual_seed(1);
  const at::Tensor maps = at::randn({32, 64, 64}).cumsum(1).cumsum(2);
  MapFilter filter(64, 10, 300);
  filter.Whiten(filter.RingPowers(maps) / 32);
  const at::Tensor power = CosineTransform(64).ToModes(filter(maps)).square().mean(0);
  const at::Tensor ell = 18 * ModeRadii(64);
  EXPECT_LT(power.index({ell <= 300}).max().item<double>(), 1e-6);
  EXPECT_NEAR(power.index({(ell > 300) & (ell < 500)}).mean().item<double>(), 1, 0.05);
  EXPECT_NEAR(power.index({ell > 1000}).mean().item<double>(), 1, 0.05);
}

}  // namespace
}  // namespace ksztau
