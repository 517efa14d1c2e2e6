#pragma once

#include "client/formats/map_file.h"

namespace ksztau::client {

// Reads the image /EXTNAME or /NUMBER, or if `part` is empty the only one that could be a map. Of
// three planes, it takes the first as T.
std::unique_ptr<MapFile> OpenFitsMaps(const std::string& path, const std::string& part);

}  // namespace ksztau::client
