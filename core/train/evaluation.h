#pragma once

#include <functional>
#include <string>

#include "core/io/shard.h"
#include "core/train/model.h"

namespace ksztau {

// Scores `model` on those of `maps` whose boxes it has not learnt from, and throws InvalidInput if
// there are none. The result is JSON with the fields of the API's Evaluation that hold numbers.
// `on_progress` gets the share that is done.
std::string Evaluate(const Model& model, const MapSet& maps,
                     const std::function<void(double)>& on_progress);

}  // namespace ksztau
