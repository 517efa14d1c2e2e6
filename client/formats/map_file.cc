#include "client/formats/map_file.h"

#include <fmt/ranges.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "client/error.h"
#include "client/formats/fits_maps.h"
#include "client/formats/hdf5_maps.h"
#include "client/formats/npy_maps.h"
#include "client/formats/npz_maps.h"
#include "proto/connection.h"

namespace ksztau::client {

void MapInfo::SetShape(std::span<const uint64_t> shape) {
  if (shape.size() != 2 && shape.size() != 3) {
    Reject("its shape is ({}), but a map is (H, W) and a stack of maps (N, H, W)",
           fmt::join(shape, ", "));
  }
  const uint64_t maps = shape.size() == 3 ? shape[0] : 1;
  const uint64_t rows = shape[shape.size() - 2];
  const uint64_t columns = shape.back();
  if (maps == 0 || rows == 0 || columns == 0) {
    Reject("it is empty: its shape is ({})", fmt::join(shape, ", "));
  }
  if (rows > kMaxMapSide || columns > kMaxMapSide) {
    Reject("its maps are {} × {} pixels, and the limit is {} a side", rows, columns, kMaxMapSide);
  }
  if (std::cmp_greater(maps, kMaxMaps))
    Reject("it holds {} maps, and the limit is {}", maps, kMaxMaps);
  count = static_cast<int64_t>(maps);
  height = static_cast<int>(rows);
  width = static_cast<int>(columns);
}

bool CouldBeMaps(std::span<const uint64_t> shape) {
  constexpr uint64_t kMinSide = 16;
  return (shape.size() == 2 || shape.size() == 3) && shape.back() >= kMinSide &&
         shape[shape.size() - 2] >= kMinSide;
}

std::string OnlyCandidate(const std::vector<std::string>& parts, std::string_view kind) {
  if (parts.empty()) Reject("it holds no {} of shape (H, W) or (N, H, W)", kind);
  if (parts.size() > 1) {
    Reject("it holds several maps, such as {:?} and {:?}; choose one as FILE:{}", parts[0],
           parts[1], parts[0]);
  }
  return parts.front();
}

std::unique_ptr<MapFile> OpenMapFile(const std::string& name) {
  namespace fs = std::filesystem;
  std::string path = name;
  std::string dataset;
  std::error_code absent;
  if (const size_t colon = name.rfind(":/");
      colon != std::string::npos && !fs::exists(name, absent)) {
    path = name.substr(0, colon);
    dataset = name.substr(colon + 1);
  }
  if (fs::exists(path, absent) && !fs::is_regular_file(path)) Reject("it is not a regular file");
  std::ifstream file(path, std::ios::binary);
  if (!file) Reject("{}", std::strerror(errno));

  std::string start(kNpyMagic.size(), '\0');
  file.read(start.data(), std::ssize(start));
  if (start.starts_with("PK")) return OpenNpzMaps(path, dataset);
  if (start == "SIMPLE" || start.starts_with("\x1f\x8b")) return OpenFitsMaps(path, dataset);
  if (start != kNpyMagic) return OpenHdf5Maps(path, dataset);
  if (!dataset.empty()) Reject("a .npy file has no dataset {}", dataset);
  return OpenNpyMaps(path);
}

}  // namespace ksztau::client
