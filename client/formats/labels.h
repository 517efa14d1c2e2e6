#pragma once

#include <span>

#include "client/formats/map_file.h"
#include "client/formats/text_table.h"

namespace ksztau::client {

struct NamedInfo {
  std::string name;  // As the user gave it.
  MapInfo info;
};

// Gives each map its τ, and its seed if the table has one. Rows go by file and index as far as the
// table has those columns, and otherwise in order. Throws Error unless each map gets exactly one.
void ApplyLabels(const LabelTable& table, std::span<NamedInfo> files);

// For files without a table: those that hold no τ get it from beside a ksz_2lpt run. Throws Error.
void FindLabels(std::span<NamedInfo> files);

}  // namespace ksztau::client
