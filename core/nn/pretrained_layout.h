#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/io/safetensors.h"
#include "core/nn/swin_shape.h"

namespace ksztau {

// The ImageNet Swin-T that the paper starts from, by its name on Hugging Face.
inline constexpr const char* kDefaultWeights = "microsoft/swin-tiny-patch4-window7-224";

// For each of a Swin's weights, the arrays that make it when they are stacked.
using PretrainedLayout = std::map<std::string, std::vector<std::string>>;

// Finds them in a checkpoint that timm or transformers wrote. Throws InvalidInput unless it holds a
// transformer of just this shape.
PretrainedLayout MatchLayout(const SafetensorsFile& file, const SwinShape& shape);

}  // namespace ksztau
