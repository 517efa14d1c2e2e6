#pragma once

#include "client/formats/map_file.h"

namespace ksztau::client {

// Reads the array /NAME, or if `part` is empty the only one that could be a map. The first Read
// unpacks it into a temporary file.
std::unique_ptr<MapFile> OpenNpzMaps(const std::string& path, const std::string& part);

}  // namespace ksztau::client
