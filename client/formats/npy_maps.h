#pragma once

#include <string_view>

#include "client/formats/map_file.h"

namespace ksztau::client {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// Reads float32 and float64, in either byte order and either memory order.
std::unique_ptr<MapFile> OpenNpyMaps(const std::string& path);

}  // namespace ksztau::client
