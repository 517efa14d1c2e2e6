#pragma once

#include <optional>
#include <string_view>

#include "client/formats/map_file.h"

namespace ksztau::client {

// What turns a file's numbers into a patch of sky.
struct Sky {
  std::optional<v1::Units> units;
  std::optional<double> field_deg;
};

// Knows the usual spellings, such as uK, µK, muK, K_CMB and dT/T.
std::optional<v1::Units> ParseUnits(std::string_view text);

struct KnownSky {
  v1::Units units;
  double field_deg;
};

// From the file or from the flags. Throws Error, naming the flag to pass, if something is in
// neither, or if they disagree.
KnownSky DescribeSky(const MapInfo& file, const Sky& flags);

}  // namespace ksztau::client
