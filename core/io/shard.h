#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/io/safetensors.h"
#include "core/sim/simulated_map.h"

namespace ksztau {

// One map of a shard. The spans point into the shard's file. An imported map has only its pixels,
// seed and τ.
struct StoredMap {
  std::span<const float> ksz;  // ΔT/T, row by row, before any telescope.
  MapSpec spec;
  double tau = 0;
  double density_std = 0;
  double zre_std = 0;
  std::span<const float> ionized_by_volume;
  std::span<const float> ionized_by_mass;
};

// What made a shard's maps.
struct Maker {
  std::string code_version;
  std::string device = "cpu";
};

// Collects the maps of one task into one file.
class ShardWriter {
 public:
  explicit ShardWriter(int side, int64_t expected_maps = 0);

  // Throws on a value that is not finite, which must never be stored.
  void Add(const SimulatedMap& map);
  // A map from elsewhere. A shard cannot hold both kinds.
  void Add(std::span<const float> ksz, double tau, uint64_t seed);
  void Write(const std::filesystem::path& path, const Maker& maker) const;

  static int64_t BytesPerMap(int side);

 private:
  int side_;
  std::vector<float> ksz_;
  std::vector<int64_t> seeds_;
  std::map<std::string, std::vector<double>> scalars_;
  std::vector<float> by_volume_;
  std::vector<float> by_mass_;
};

// Some maps' pixels, as ΔT/T. They last as long as this and their MapSet.
struct MapBatch : std::vector<std::span<const float>> {
  std::vector<std::shared_ptr<const std::vector<float>>> observed;
};

// The maps of a dataset's shards, in order. Pixels are read from disk when they are used, so a
// dataset may be larger than memory. Thread-safe.
class MapSet {
 public:
  // From a stored map to the one that a telescope would give.
  using Observer =
      std::function<std::vector<float>(const StoredMap&, int64_t index, uint32_t draw)>;

  explicit MapSet(std::span<const std::filesystem::path> shards, Observer observer = nullptr);

  int side() const { return side_; }
  int64_t size() const { return std::ssize(maps_); }
  // Where the ionization histories are sampled, and what made the maps, in the first shard.
  std::span<const double> history_redshifts() const { return history_redshifts_; }
  Maker maker() const;
  const StoredMap& operator[](int64_t index) const { return maps_[index]; }
  std::vector<uint64_t> Boxes(std::span<const int64_t> indices) const;
  // Draw 0 is the dataset itself. With an observer, each other draw has other noise.
  MapBatch Pixels(std::span<const int64_t> indices, uint32_t draw = 0) const;

 private:
  int side_ = 0;
  Observer observer_;
  std::vector<SafetensorsFile> files_;
  std::span<const double> history_redshifts_;
  std::vector<StoredMap> maps_;
};

}  // namespace ksztau
