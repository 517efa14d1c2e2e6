#include "core/train/width.h"

#include <cmath>

namespace ksztau {
namespace {

// Terms stop there, so that a map far outside does not get an absurd width.
constexpr double kFurthestTerm = 2;
// A prior on each slope, which keeps the width nearly constant if the maps are few.
constexpr double kSlopeStd = 0.1;
constexpr int kSteps = 50;

}  // namespace

at::Tensor WidthTerms(const at::Tensor& outputs, const at::Tensor& band_powers) {
  const at::Tensor tau = outputs.to(at::kDouble).clamp(-kFurthestTerm, kFurthestTerm);
  const at::Tensor power = band_powers.to(at::kDouble).mean(1).clamp(-kFurthestTerm, kFurthestTerm);
  return at::stack({tau, tau.square() - 1, power}, 1);
}

at::Tensor WidthFactors(const ModelCard& card, const at::Tensor& terms) {
  const at::Tensor slopes = at::tensor(card.width_slopes, at::kDouble);
  return card.sigma_scale * terms.slice(1, 0, slopes.size(0)).mv(slopes).exp();
}

void FitWidth(const at::Tensor& terms, const at::Tensor& pulls, double independent_maps,
              ModelCard& card) {
  // Fisher scoring of the Gaussian likelihood, with the scale at its best for each set of slopes.
  const double weight = independent_maps / static_cast<double>(terms.size(0));
  const double precision = 1 / (kSlopeStd * kSlopeStd);
  const at::Tensor centred = terms - terms.mean(0);
  const at::Tensor curvature =
      2 * weight * centred.t().mm(centred) + precision * at::eye(terms.size(1), at::kDouble);
  const at::Tensor slopes = at::zeros({terms.size(1)}, at::kDouble);
  const auto squares = [&] { return (pulls * (-terms.mv(slopes)).exp()).square(); };
  for (int step = 0; step < kSteps; ++step) {
    const at::Tensor excess = squares() / squares().mean() - 1;
    // Half steps, since an outlier makes the true curvature greater.
    slopes.add_(at::linalg_solve(curvature, weight * terms.t().mv(excess) - precision * slopes),
                0.5);
  }
  card.sigma_scale = std::sqrt(squares().mean().item<double>());
  card.width_slopes.assign(slopes.const_data_ptr<double>(),
                           slopes.const_data_ptr<double>() + slopes.size(0));
}

}  // namespace ksztau
