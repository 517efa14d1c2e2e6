#pragma once

#include <functional>
#include <string>

#include "core/io/shard.h"
#include "core/train/model.h"

namespace ksztau {

// Scores `model` on those of `maps` whose boxes it has not learnt from, and throws InvalidInput if
// there are none. The result is the JSON object `labels`, with the fields of the API's Evaluation
// that follow from the maps, and with `predictions`: the API's ScoredMap for each. `on_progress`
// gets the share that is done.
std::string Evaluate(const Model& model, const MapSet& maps, const std::string& labels,
                     const std::function<void(double)>& on_progress);

}  // namespace ksztau
