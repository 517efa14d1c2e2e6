#include "client/cli/text.h"

#include <absl/time/time.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace ksztau::client {
namespace {

size_t Characters(const std::string& utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::string Plain(const Json& value) {
  if (value.is_string()) return value;
  if (value.is_number_float()) return fmt::format("{:.6g}", value.get<double>());
  if (value.is_array() && value[0].is_object()) {
    return fmt::format("{} rows (see --json)", value.size());
  }
  if (value.is_array() && value[0].is_string()) {
    return fmt::to_string(fmt::join(value.get<std::vector<std::string>>(), ", "));
  }
  // The only lists of numbers are ranges.
  if (value.is_array()) return Plain(value.at(0)) + " to " + Plain(value.at(1));
  return value.dump();
}

}  // namespace

void PrintTable(const std::vector<Row>& rows) {
  std::vector<size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], Characters(row[i]));
  }
  for (const Row& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += row[i] + std::string(widths[i] - Characters(row[i]) + 2, ' ');
    }
    fmt::println("{}", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void PrintOutline(const Json& object, int depth) {
  const std::string indent(size_t{2} * depth, ' ');
  for (const auto& [key, value] : object.items()) {
    if (value.is_object()) {
      fmt::println("{}{}:", indent, key);
      PrintOutline(value, depth + 1);
    } else if (!value.empty() && value != Json("")) {
      fmt::println("{}{}: {}", indent, key, Plain(value));
    }
  }
}

std::string FormatTime(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%d %H:%M", absl::FromUnixSeconds(time.seconds()),
                          absl::LocalTimeZone());
}

}  // namespace ksztau::client
