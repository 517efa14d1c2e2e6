#include "core/train/cache_plan.h"

#include <algorithm>

#include "core/base/error.h"

namespace ksztau {
namespace {

// A part is made in memory, and is what a crash can cost.
constexpr int64_t kMaxPartBytes = int64_t{512} << 20;
constexpr int64_t kMaxPartMaps = 256;

void RequireSameTokens(const Recipe& a, const Recipe& b) {
  const Settings first = SettingsOf(a);
  const Settings second = SettingsOf(b);
  for (const char* key : {"depths", "heads", "width", "window", "patch", "resize", "input", "views",
                          "precision", "min_ell", "whiten"}) {
    Require(first.at(key) == second.at(key),
            "trials share the transformer's frozen part, so they cannot differ in {}", key);
  }
}

}  // namespace

CachePlan PlanCache(std::span<const Recipe> runs, int side, int64_t maps) {
  CachePlan plan;
  for (size_t i = 0; i < runs.size(); ++i) {
    const int cut = FixedSteps(runs[i]);
    if (cut == 0) continue;
    if (plan.cuts.empty()) plan.first_user = i;
    RequireSameTokens(runs[plan.first_user], runs[i]);
    if (plan.cuts.insert(cut).second) {
      plan.bytes_per_map += 4 * SwinShapeOf(runs[i], side).NumbersAfter(cut) * runs[i].views;
    }
  }
  if (plan.cuts.empty()) return plan;
  plan.parts =
      CeilDiv(maps, std::clamp<int64_t>(kMaxPartBytes / plan.bytes_per_map, 1, kMaxPartMaps));
  plan.maps_per_part = CeilDiv(maps, plan.parts);
  return plan;
}

}  // namespace ksztau
