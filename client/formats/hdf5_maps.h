#pragma once

#include "client/formats/map_file.h"

namespace ksztau::client {

// Reads `dataset`. If that is empty: /ksz_maps, a ksz_2lpt run's /data/ksz_map, or the only dataset
// that could be a map.
std::unique_ptr<MapFile> OpenHdf5Maps(const std::string& path, const std::string& dataset);

// From a MapInfo's tau_file.
double ReadRunTau(const std::string& path);

}  // namespace ksztau::client
