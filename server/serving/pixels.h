#pragma once

#include <string_view>
#include <vector>

#include "ksztau/v1/dataset.pb.h"

namespace ksztau::server {

// A message's maps as ΔT/T. Throws InvalidInput, counting maps from `first_index`, unless they are
// whole and finite.
std::vector<float> ReadPixels(std::string_view bytes, v1::Units units, int side,
                              int64_t first_index);

}  // namespace ksztau::server
