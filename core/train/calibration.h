#pragma once

#include "core/io/shard.h"
#include "core/train/model_parts.h"

namespace ksztau {

// Training residuals understate the error, so the error bar's width comes from maps that set no
// weights. Fits it on these, and returns their RMSE.
double Calibrate(Model::Parts& parts, const MapSet& maps, std::span<const int64_t> indices);
// The same, from what the model has made of them.
double Calibrate(Model::Parts& parts, const MapSet& maps, std::span<const int64_t> indices,
                 const RawOutputs& raw);

}  // namespace ksztau
