#include "core/train/trust.h"

#include <fmt/format.h>

#include <cmath>
#include <map>

namespace ksztau {
namespace {

constexpr int64_t kFolds = 10;
constexpr double kPassingShare = 0.995;
// With too few boxes to show that share, the furthest map is not the furthest to come.
constexpr double kFewBoxesMargin = 1.25;
// In standard deviations of the band powers.
constexpr double kPlainlyOtherPower = 3;

// An ordinary line is settled by its first two pixels.
bool HasBlankRow(const at::Tensor& map) {
  const auto pixels = map.accessor<float, 2>();
  for (int64_t y = 0; y < pixels.size(0); ++y) {
    int64_t x = 1;
    while (x < pixels.size(1) && pixels[y][x] == pixels[y][0]) ++x;
    if (x == pixels.size(1)) return true;
  }
  return false;
}

}  // namespace

Territory Territory::Of(const at::Tensor& summaries) {
  const at::Tensor x = summaries.to(at::kDouble);
  const auto [variances, axes] = at::linalg_eigh(at::cov(x.t()).view({x.size(1), x.size(1)}));
  // Few maps make some directions look narrower than they are.
  const double floor =
      std::pow(static_cast<double>(x.size(1)) / static_cast<double>(x.size(0)), 2) / 10;
  return {.centre = x.mean(0),
          .whitening = (axes * (variances.clamp_min(0) + floor).rsqrt()).contiguous()};
}

at::Tensor Territory::Distances(const at::Tensor& summaries) const {
  return (summaries - centre).matmul(whitening).norm(2, -1);
}

double TrustedDistance(const at::Tensor& summaries, std::span<const uint64_t> boxes) {
  std::map<uint64_t, int64_t> box_number;
  std::vector<int64_t> folds;
  for (const uint64_t box : boxes) {
    folds.push_back(box_number.try_emplace(box, std::ssize(box_number)).first->second % kFolds);
  }
  const at::Tensor fold_of_map = at::tensor(folds);
  std::vector<at::Tensor> distances(kFolds);
  for (int64_t fold = 0; fold < kFolds; ++fold) {
    distances[fold] = Territory::Of(summaries.index({fold_of_map != fold}))
                          .Distances(summaries.index({fold_of_map == fold}));
  }
  const at::Tensor sorted = std::get<0>(at::cat(distances).sort());
  if (static_cast<double>(box_number.size() + 1) * (1 - kPassingShare) < 1) {
    return kFewBoxesMargin * sorted[-1].item<double>();
  }
  const double rank = std::ceil(kPassingShare * static_cast<double>(boxes.size() + 1));
  return sorted[std::llround(rank) - 1].item<double>();
}

std::string Objection(const ModelCard& card, const Territory& territory, const at::Tensor& map,
                      const at::Tensor& summaries, int64_t bands) {
  if (HasBlankRow(map) || HasBlankRow(map.t())) {
    return "it has a blank row or column: it is masked, padded or not fully written";
  }
  const double excess = card.ChecksTrust()
                            ? territory.Distances(summaries).item<double>() / card.trusted_distance
                            : summaries.abs().max().item<double>() / card.summary_limit;
  if (excess <= 1) return "";
  const auto power = summaries.slice(0, 0, bands).median().item<double>();
  if (std::abs(power) < kPlainlyOtherPower) {
    return fmt::format(
        "its spectrum or texture is unlike the training maps', at {:.2f} times the limit", excess);
  }
  return fmt::format("it has far {} power than the training maps; check its units",
                     power < 0 ? "less" : "more");
}

}  // namespace ksztau
