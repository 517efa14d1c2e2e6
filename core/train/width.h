#pragma once

// How the error bar's width varies from map to map. Laplace gives every map the same noise, but
// errors are smaller at the prior's ends, and larger where reionization is long.

#include <ATen/ATen.h>

#include "core/train/model_card.h"

namespace ksztau {

// [maps, terms], from the network's outputs and the standardised band powers. On the host, in fp64.
at::Tensor WidthTerms(const at::Tensor& outputs, const at::Tensor& band_powers);

// What multiplies each map's Laplace error bar.
at::Tensor WidthFactors(const ModelCard& card, const at::Tensor& terms);

// Sets the card's sigma_scale and width_slopes, from each map's error over its Laplace error bar.
// Afterwards χ²/N = 1 on these maps.
void FitWidth(const at::Tensor& terms, const at::Tensor& pulls, double independent_maps,
              ModelCard& card);

}  // namespace ksztau
