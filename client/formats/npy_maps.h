#pragma once

#include <string_view>

#include "client/formats/map_file.h"

namespace ksztau::client {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";
// No header that is read is longer.
inline constexpr size_t kMaxNpyHeaderBytes = 1 << 16;

struct NpyHeader {
  size_t bytes = 0;  // The array follows.
  std::string type;  // Such as <f4.
  bool fortran_order = false;
  std::vector<uint64_t> shape;

  // From the start of a file. Throws Error.
  static NpyHeader Parse(std::string_view start);
  bool IsFloat() const;
  // Fills in the shape, and gives the length of the whole file. Throws Error unless these are maps.
  size_t Describe(MapInfo& info) const;
};

// Reads float32 and float64, in either byte order and either memory order.
std::unique_ptr<MapFile> OpenNpyMaps(const std::string& path);

}  // namespace ksztau::client
