#pragma once

#include "core/sky/telescope.h"
#include "server/shared/data_folder.h"
#include "server/shared/specs.h"

namespace ksztau::server {

// For an observed dataset, this and reading its pixels are tensor work.
inline MapSet OpenMaps(const DataFolder& folder, const v1::Dataset& dataset) {
  return MapSet(folder.Shards(dataset), dataset.has_observation()
                                            ? NewTelescope(ToCore(dataset.observation()),
                                                           dataset.side(), dataset.field_deg())
                                            : nullptr);
}

}  // namespace ksztau::server
