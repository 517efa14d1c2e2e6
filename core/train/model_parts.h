#pragma once

#include <memory>
#include <vector>

#include "core/train/head_laplace.h"
#include "core/train/model.h"
#include "core/train/network.h"
#include "core/train/trust.h"

namespace ksztau {

// What a network and its posterior make of some maps, before calibration. On the host.
struct RawOutputs {
  torch::Tensor outputs;    // τ in standard deviations from its mean.
  torch::Tensor variances;  // Of those, from the head's weights.
  torch::Tensor summaries;  // Standardised.
};

struct Model::Parts {
  ModelCard card;
  Network network{nullptr};
  // The head's inputs for the training maps, on the host. The posterior follows from these, and is
  // far larger.
  torch::Tensor training_features;
  std::vector<int64_t> seen_seeds;  // Sorted.
  std::unique_ptr<HeadLaplace> laplace;
  Territory territory;

  // For maps in µK.
  RawOutputs Run(const torch::Tensor& maps);
  // How many maps to run at once.
  int64_t BatchSize() const {
    return InferenceBatch(card.side, network->recipe().averaged_views, network->device());
  }
  torch::Tensor WidthTermsOf(const RawOutputs& raw) const;
  // One map's τ and σ, with no verdict on the map.
  Prediction Read(const RawOutputs& raw, int64_t row, double width_factor) const;

  // From the training features, and the card's prior and noise.
  void BuildPosterior();
  // Freezes the network for predictions.
  void Serve(bool bf16);
};

inline bool MayUseBf16(const Recipe& recipe, const Device& device) {
  return recipe.HasSwin() && recipe.precision == "auto" && device.HasBf16();
}

}  // namespace ksztau
