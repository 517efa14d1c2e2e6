#pragma once

#include <ATen/ATen.h>

#include <span>
#include <string>

#include "core/train/model_card.h"

namespace ksztau {

// Where a model's maps lie among standardised summaries: a Gaussian, whose correlations catch a map
// that is ordinary in each summary alone. On the host, in fp64.
struct Territory {
  at::Tensor centre;
  at::Tensor whitening;

  static Territory Of(const at::Tensor& summaries);
  // The Mahalanobis distance of each row.
  at::Tensor Distances(const at::Tensor& summaries) const;
};

// The distance within which nearly all new maps like these lie. It is measured on maps whose boxes
// were left out of the territory.
double TrustedDistance(const at::Tensor& summaries, std::span<const uint64_t> boxes);

// Why the map is unlike the model's, or nothing. The first `bands` summaries are band powers.
// `territory` counts only if the card has a trusted distance.
std::string Objection(const ModelCard& card, const Territory& territory, const at::Tensor& map,
                      const at::Tensor& summaries, int64_t bands);

}  // namespace ksztau
