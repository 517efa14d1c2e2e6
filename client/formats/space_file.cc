#include "client/formats/space_file.h"

#include <fmt/ranges.h>

#include <toml++/toml.h>

#include "client/error.h"
#include "client/formats/text_file.h"
#include "proto/conventions.h"

namespace ksztau::client {
namespace {

class Reader {
 public:
  explicit Reader(std::string path) : path_(std::move(path)) {}

  v1::Axis AxisOf(std::string_view setting, const toml::node& node) const {
    constexpr const char* kForm =
        "needs exactly one of log, linear, integer and choice, as in { log = [1e-6, 1e-4] }";
    if (!node.is_table()) Refuse(node, setting, kForm);
    v1::Axis axis;
    axis.set_setting(setting);
    for (const auto& [key, value] : *node.as_table()) {
      if (key == "count") {
        const std::optional<int> count = value.is_number() ? value.value<int>() : std::nullopt;
        if (!count) Refuse(value, "count", "must be a whole number");
        axis.set_count(*count);
        continue;
      }
      if (axis.kind_case() != v1::Axis::KIND_NOT_SET) Refuse(node, setting, kForm);
      if (key == "log") {
        *axis.mutable_log() = RangeOf(key, value);
      } else if (key == "linear") {
        *axis.mutable_linear() = RangeOf(key, value);
      } else if (key == "integer") {
        *axis.mutable_integer() = RangeOf(key, value);
      } else if (key == "choice") {
        if (!value.is_array() || value.as_array()->empty())
          Refuse(value, key, "must be a list of values");
        for (const toml::node& choice : *value.as_array())
          axis.mutable_choice()->add_values(Text(choice));
      } else {
        Refuse(value, key, "is not log, linear, integer, choice or count");
      }
    }
    if (axis.kind_case() == v1::Axis::KIND_NOT_SET) Refuse(node, setting, kForm);
    return axis;
  }

 private:
  [[noreturn]] void Refuse(const toml::node& node, std::string_view what,
                           const char* problem) const {
    Reject("{}, line {}: {} {}", path_, node.source().begin.line, what, problem);
  }

  v1::Range RangeOf(std::string_view kind, const toml::node& node) const {
    const toml::array* ends = node.as_array();
    if (ends == nullptr || ends->size() != 2 || !ends->front().is_number() ||
        !ends->back().is_number()) {
      Refuse(node, kind, "must be two numbers, [low, high], with decimal points");
    }
    return MakeRange(ends->front().value_or(0.0), ends->back().value_or(0.0));
  }

  // As --set takes it.
  std::string Text(const toml::node& node) const {
    if (node.is_string()) return node.as_string()->get();
    if (node.is_boolean()) return fmt::to_string(node.as_boolean()->get());
    if (node.is_integer()) return fmt::to_string(node.as_integer()->get());
    if (node.is_floating_point()) return fmt::to_string(node.as_floating_point()->get());
    if (!node.is_array())
      Refuse(node, "a choice", "must be a number, a string, a boolean or a list");
    std::vector<std::string> items;
    for (const toml::node& item : *node.as_array()) items.push_back(Text(item));
    return fmt::to_string(fmt::join(items, ","));
  }

  std::string path_;
};

}  // namespace

std::vector<v1::Axis> ReadSpace(const std::string& path) {
  toml::table table;
  try {
    table = toml::parse(ReadText(path));
  } catch (const toml::parse_error& error) {
    Reject("{}, line {}: this is not TOML: {}", path, error.source().begin.line,
           error.description());
  }
  if (table.empty()) Reject("{} names no setting to sweep", path);
  std::vector<v1::Axis> space;
  for (const auto& [setting, node] : table) space.push_back(Reader(path).AxisOf(setting, node));
  return space;
}

}  // namespace ksztau::client
