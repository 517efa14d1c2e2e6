#include "client/cli/arguments.h"

#include <absl/strings/str_split.h>

#include <vector>

#include "proto/conventions.h"

namespace ksztau::client {

v1::Range ParseRange(std::string_view flag, std::string_view text) {
  const std::vector<std::string_view> ends = absl::StrSplit(text, ':');
  if (ends.size() > 2) Reject("{} takes a value or LOW:HIGH, not {:?}", flag, text);
  return MakeRange(ParseNumber<double>(flag, ends.front()), ParseNumber<double>(flag, ends.back()));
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
