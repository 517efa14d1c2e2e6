#pragma once

#include <optional>
#include <string_view>

#include "client/formats/map_file.h"
#include "ksztau/v1/service.pb.h"

namespace ksztau::client {

// What turns a file's numbers into a patch of sky.
struct Sky {
  std::optional<v1::Units> units;
  std::optional<double> field_deg;
};

// Knows the usual spellings, such as uK, µK, muK, K_CMB and dT/T.
std::optional<v1::Units> ParseUnits(std::string_view text);

// Sets the request's shape, units and field, the last two from the file or from the flags. Throws
// Error, naming the flag to pass, if one is in neither, or if they disagree.
void DescribeSky(const MapInfo& file, const Sky& flags, v1::PredictRequest& request);

}  // namespace ksztau::client
