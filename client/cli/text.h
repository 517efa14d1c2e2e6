#pragma once

// Text for people, on standard output.

#include <string>
#include <vector>

#include "client/cli/json.h"
#include "ksztau/v1/job.pb.h"

namespace ksztau::client {

using Row = std::vector<std::string>;

// In aligned columns. The first row is the heading.
void PrintTable(const std::vector<Row>& rows);

// An object's keys and values, indented by depth. Empty values are left out.
void PrintOutline(const Json& object, int depth = 0);

// In local time, to the minute.
std::string FormatTime(const google::protobuf::Timestamp& time);

}  // namespace ksztau::client
