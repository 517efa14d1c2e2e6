#include "core/io/sharding.h"

#include <algorithm>

#include "core/io/shard.h"
#include "core/sim/simulator.h"

namespace ksztau {

std::vector<MapRun> CutIntoShards(const DatasetSpec& spec, bool on_gpu) {
  constexpr int64_t kMaxBytes = int64_t{1} << 28;  // A shard is collected in memory.
  const int64_t cells = int64_t{1} << (on_gpu ? 36 : 28);
  const Grid& grid = spec.box.grid;
  const int64_t most_maps =
      std::min(cells / grid.Cells(), kMaxBytes / ShardWriter::BytesPerMap(grid.n_side));
  const int64_t group = std::min<int64_t>(spec.maps_per_box, Simulator::kMaxMapsPerPass);
  const int64_t groups = CeilDiv(spec.count, group);
  const int64_t shards = CeilDiv(groups, std::max<int64_t>(1, most_maps / group));
  std::vector<MapRun> runs;
  for (int64_t i = 0, first = 0; i < shards; ++i) {
    const int64_t end = std::min(spec.count, CeilDiv(groups * (i + 1), shards) * group);
    runs.push_back({.first = first, .count = end - first});
    first = end;
  }
  return runs;
}

}  // namespace ksztau
