#pragma once

#include <cmath>
#include <filesystem>

#include "core/base/random.h"
#include "core/io/shard.h"

namespace ksztau {

inline constexpr int kToySide = 16;

// White noise whose amplitude grows with τ, by a factor of two from 0.05 to 0.07. Its 256 pixels
// measure the amplitude to 2.8%, and so τ to 0.0008.
inline SimulatedMap ToyMap(uint64_t box, Random& random) {
  SimulatedMap map;
  map.spec = {.seed = box, .reionization = {.zbar = 8, .alpha = 0.5, .k0_h_mpc = 1, .b0 = 0.6}};
  map.tau = 0.05 + 0.02 * random.Uniform();
  for (int i = 0; i < kToySide * kToySide; ++i) {
    map.ksz.push_back(
        static_cast<float>(1e-6 * std::exp2((map.tau - 0.05) / 0.02) * (random.Uniform() - 0.5)));
  }
  map.history.by_mass = map.history.by_volume = std::vector<double>(IonizationHistory::kSamples);
  return map;
}

inline MapSet ToyMaps(const std::filesystem::path& shard, int count, uint64_t seed,
                      int maps_per_box = 1) {
  Random random(seed, RandomStream::kModes);
  ShardWriter writer(kToySide);
  for (int i = 0; i < count; ++i) writer.Add(ToyMap((seed << 32) + i / maps_per_box, random));
  writer.Write(shard, {"test"});
  return MapSet({&shard, 1});
}

}  // namespace ksztau
