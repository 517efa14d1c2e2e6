#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ksztau/v1/dataset.pb.h"

namespace ksztau::client {

// What a file says of its maps. Nothing here is a guess.
struct MapInfo {
  int64_t count = 0;
  int height = 0;
  int width = 0;
  std::optional<std::string> units;  // As the file spells them.
  std::optional<double> field_deg;
  // One for each map, or none.
  std::vector<double> true_tau;
  std::vector<uint64_t> seeds;
  v1::TauConvention tau_convention = v1::TAU_CONVENTION_UNSPECIFIED;
  v1::Geometry geometry = v1::GEOMETRY_UNSPECIFIED;
  // For a ksz_2lpt run, the file that would hold its τ.
  std::string tau_file;
  // What the user should know of how the file is read.
  std::string remark;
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

bool CouldBeMaps(std::span<const uint64_t> shape);
// Of the parts of a file that could be maps, each written as /PART. `kind` says what they would be.
std::string OnlyCandidate(const std::vector<std::string>& parts, std::string_view kind);

// `name` is a path, or PATH:/PART to choose within a file. The contents decide the format, not the
// name.
std::unique_ptr<MapFile> OpenMapFile(const std::string& name);

}  // namespace ksztau::client
