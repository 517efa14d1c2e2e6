#include "client/cli/arguments.h"

#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <vector>

#include "proto/conventions.h"

namespace ksztau::client {

v1::Range ParseRange(std::string_view flag, std::string_view text) {
  const std::vector<std::string_view> ends = absl::StrSplit(text, ':');
  if (ends.size() > 2) Reject("{} takes a value or LOW:HIGH, not {:?}", flag, text);
  return MakeRange(ParseNumber<double>(flag, ends.front()), ParseNumber<double>(flag, ends.back()));
}

std::pair<std::string, std::string> ParseAssignment(std::string_view flag, std::string_view text) {
  if (!text.contains('=')) Reject("{} takes KEY=VALUE, not {:?}", flag, text);
  return absl::StrSplit(text, absl::MaxSplits('=', 1));
}

int ParseChoice(std::string_view flag, std::string_view text,
                const google::protobuf::EnumDescriptor& choices) {
  std::vector<std::string> names;
  // The first value means that none was given.
  for (int i = 1; i < choices.value_count(); ++i) {
    if (names.emplace_back(ShortName(*choices.value(i))) == text) return choices.value(i)->number();
  }
  Reject("{} takes one of {}, not {:?}", flag, fmt::join(names, ", "), text);
}

v1::Grid ParseGrid(std::string_view flag, std::string_view text) {
  const std::vector<std::string_view> lengths = absl::StrSplit(text, absl::ByAnyChar("xX"));
  if (lengths.size() != 1 && (lengths.size() != 3 || lengths[1] != lengths[2])) {
    Reject("{} takes N or LOSxNxN, with the line of sight first, not {:?}", flag, text);
  }
  v1::Grid grid;
  grid.set_los(ParseNumber<int>(flag, lengths.front()));
  grid.set_side(ParseNumber<int>(flag, lengths.back()));
  return grid;
}

}  // namespace ksztau::client
