#pragma once

#include "core/train/examples.h"
#include "core/train/model_parts.h"
#include "core/train/trainer.h"

namespace ksztau {

// τ in the units that the network gives it, on the host.
torch::Tensor Targets(const ModelCard& card, const Examples& examples);

// Runs the epochs that are left. Returns false if `control` paused it. Otherwise the network has
// the weights of its best epoch, and is ready to predict.
bool FitWeights(Model::Parts& model, const Recipe& recipe, const Examples& training,
                const Examples& validation, const TrainingControl& control);

}  // namespace ksztau
