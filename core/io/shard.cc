#include "core/io/shard.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

namespace ksztau {
namespace {

// Version 2 may lack all that a simulation records beyond the pixels, seed and τ.
constexpr FileFormat kShardFormat{.name = "shard", .version = 2};
constexpr const char* kCodeVersionKey = "code_version";
constexpr const char* kDeviceKey = "device";
constexpr int64_t kHistorySamples = 301;
constexpr int kHistoryThinning = 10;

// Each further number that a shard keeps for a simulated map, under its name there.
template <typename Map>
auto Scalars(Map& map) {
  auto& reionization = map.spec.reionization;
  return std::array{
      std::pair{"density_std", &map.density_std}, std::pair{"zre_std", &map.zre_std},
      std::pair{"zbar", &reionization.zbar},      std::pair{"alpha", &reionization.alpha},
      std::pair{"k0", &reionization.k0_h_mpc},    std::pair{"b0", &reionization.b0}};
}

// 0, 0.1, … 30
std::vector<double> HistoryRedshifts() {
  const double samples_per_z = std::round(1 / (kHistoryThinning * IonizationHistory::kStep));
  std::vector<double> redshifts(kHistorySamples);
  for (int i = 0; i < kHistorySamples; ++i) redshifts[i] = i / samples_per_z;
  return redshifts;
}

}  // namespace

ShardWriter::ShardWriter(int side, int64_t expected_maps) : side_(side) {
  ksz_.reserve(expected_maps * side * side);
  by_volume_.reserve(expected_maps * kHistorySamples);
  by_mass_.reserve(expected_maps * kHistorySamples);
}

void ShardWriter::Add(std::span<const float> ksz, double tau, uint64_t seed) {
  if (!(tau > 0) || !std::ranges::all_of(ksz, [](float v) { return std::isfinite(v); })) {
    throw std::runtime_error("a map is not finite, or its τ is not positive");
  }
  ksz_.insert(ksz_.end(), ksz.begin(), ksz.end());
  seeds_.push_back(static_cast<int64_t>(seed));
  scalars_["tau"].push_back(tau);
}

void ShardWriter::Add(const SimulatedMap& map) {
  Add(map.ksz, map.tau, map.spec.seed);
  for (const auto& [name, value] : Scalars(map)) scalars_[name].push_back(*value);
  for (int64_t i = 0; i < kHistorySamples; ++i) {
    by_volume_.push_back(static_cast<float>(map.history.by_volume.at(i * kHistoryThinning)));
    by_mass_.push_back(static_cast<float>(map.history.by_mass.at(i * kHistoryThinning)));
  }
}

void ShardWriter::Write(const std::filesystem::path& path, const Maker& maker) const {
  const std::vector<double> redshifts = HistoryRedshifts();
  const int64_t count = std::ssize(seeds_);
  Arrays arrays = {{"ksz", ArrayView::Of(ksz_, {count, side_, side_})},
                   {"seed", ArrayView::Of(seeds_, {count})}};
  if (!by_volume_.empty()) {
    arrays["redshift"] = ArrayView::Of(redshifts, {kHistorySamples});
    arrays["ionized_by_volume"] = ArrayView::Of(by_volume_, {count, kHistorySamples});
    arrays["ionized_by_mass"] = ArrayView::Of(by_mass_, {count, kHistorySamples});
  }
  for (const auto& [name, values] : scalars_) arrays[name] = ArrayView::Of(values, {count});
  WriteSafetensors(path, kShardFormat, arrays,
                   {{kCodeVersionKey, maker.code_version}, {kDeviceKey, maker.device}});
}

int64_t ShardWriter::BytesPerMap(int side) {
  return 4 * (int64_t{side} * side + 2 * kHistorySamples) + 64;
}

std::vector<uint64_t> MapSet::Boxes(std::span<const int64_t> indices) const {
  std::vector<uint64_t> boxes;
  boxes.reserve(indices.size());
  for (const int64_t index : indices) boxes.push_back(maps_[index].spec.seed);
  return boxes;
}

MapBatch MapSet::Pixels(std::span<const int64_t> indices, uint32_t draw) const {
  MapBatch batch;
  for (const int64_t index : indices) {
    if (observer_) {
      batch.emplace_back(*batch.observed.emplace_back(
          std::make_shared<const std::vector<float>>(observer_(maps_[index], index, draw))));
    } else {
      batch.push_back(maps_[index].ksz);
    }
  }
  return batch;
}

Maker MapSet::maker() const {
  const SafetensorsFile& file = files_.front();
  Maker maker{.code_version = file.Text(kCodeVersionKey)};
  if (file.HasText(kDeviceKey)) maker.device = file.Text(kDeviceKey);
  return maker;
}

MapSet::MapSet(std::span<const std::filesystem::path> shards, Observer observer)
    : observer_(std::move(observer)) {
  for (const std::filesystem::path& path : shards) {
    const SafetensorsFile& file = files_.emplace_back(path, kShardFormat);
    const int64_t count = file.Array("ksz").shape.at(0);
    const bool simulated = file.arrays().contains("redshift");
    if (side_ == 0) {
      side_ = static_cast<int>(file.Array("ksz").shape.at(1));
      if (simulated)
        history_redshifts_ = file.Values<double>("redshift", file.Array("redshift").shape);
    }
    const int64_t samples = std::ssize(history_redshifts_);
    const int64_t pixels = int64_t{side_} * side_;
    const auto ksz = file.Values<float>("ksz", {count, side_, side_});
    const auto seeds = file.Values<int64_t>("seed", {count});
    const auto tau = file.Values<double>("tau", {count});
    for (int64_t i = 0; i < count; ++i) {
      StoredMap& map = maps_.emplace_back();
      map.ksz = ksz.subspan(i * pixels, pixels);
      map.spec.seed = seeds[i];
      map.tau = tau[i];
      if (!simulated) continue;
      const auto history = [&](const char* name) {
        return file.Values<float>(name, {count, samples}).subspan(i * samples, samples);
      };
      map.ionized_by_volume = history("ionized_by_volume");
      map.ionized_by_mass = history("ionized_by_mass");
      for (const auto& [name, value] : Scalars(map)) *value = file.Values<double>(name, {count})[i];
    }
  }
}

}  // namespace ksztau
