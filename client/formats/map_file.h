#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ksztau::client {

// What a file says of its maps. Nothing here is a guess.
struct MapInfo {
  int64_t count = 0;
  int height = 0;
  int width = 0;
  std::optional<std::string> units;  // As the file spells them.
  std::optional<double> field_deg;
  std::vector<double> true_tau;  // One for each map, or none.
  // Laid out as the paper's authors store their maps, which they do without units or field.
  bool authors_layout = false;

  // From an array's shape, which must be one map or a stack of them within the limits.
  void SetShape(std::span<const uint64_t> shape);
};

// A user's file of maps, read a few at a time. Errors are thrown as Error, without the file's name.
class MapFile {
 public:
  MapFile() = default;
  MapFile(const MapFile&) = delete;
  MapFile& operator=(const MapFile&) = delete;
  virtual ~MapFile() = default;

  const MapInfo& info() const { return info_; }

  // Maps first … first + count − 1, row by row.
  virtual std::vector<float> Read(int64_t first, int64_t count) = 0;

 protected:
  MapInfo info_;
};

// `name` is a path, or PATH:/DATASET for HDF5. The contents decide the format, not the name.
std::unique_ptr<MapFile> OpenMapFile(const std::string& name);

}  // namespace ksztau::client
