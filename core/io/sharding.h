#pragma once

#include <cstdint>
#include <vector>

#include "core/sim/spec.h"

namespace ksztau {

struct MapRun {
  int64_t first;
  int64_t count;
};

// Cuts a dataset into runs of some seconds' work each: long beside a process's start, and little to
// lose in a crash. Maps that could share a pass stay together. No run is longer than the first.
std::vector<MapRun> CutIntoShards(const DatasetSpec& spec, bool on_gpu);

}  // namespace ksztau
