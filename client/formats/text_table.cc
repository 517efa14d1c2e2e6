#include "client/formats/text_table.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include <numeric>
#include <optional>

#include "client/error.h"
#include "client/formats/text_file.h"

namespace ksztau::client {
namespace {

// A space stands for any run of white space. Empty fields at the end are dropped.
std::vector<std::string> SplitFields(std::string_view line, char separator) {
  std::vector<std::string> fields(1);
  bool quoted = false;
  for (const char c : line) {
    if (c == '"') {
      quoted = !quoted;
    } else if (!quoted && (separator == ' ' ? absl::ascii_isspace(c) : c == separator)) {
      if (separator != ' ' || !fields.back().empty()) fields.emplace_back();
    } else {
      fields.back() += c;
    }
  }
  for (std::string& field : fields) absl::StripAsciiWhitespace(&field);
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

std::optional<double> Number(const std::string& field) {
  double number = 0;
  // Fortran writes D for the exponent.
  const std::string plain = absl::StrReplaceAll(field, {{",", "."}, {"D", "e"}, {"d", "e"}});
  return absl::SimpleAtod(plain, &number) ? std::optional(number) : std::nullopt;
}

bool IsComment(std::string_view line) {
  line = absl::StripLeadingAsciiWhitespace(line);
  // A row that starts with one of these must be refused, not skipped.
  constexpr std::array kSpreadsheetErrors = {"#N/A",  "#VALUE!", "#REF!", "#DIV/0!",
                                             "#NUM!", "#NAME?",  "#NULL!"};
  return line.starts_with('#') && std::ranges::none_of(kSpreadsheetErrors, [&](const char* error) {
           return line.starts_with(error);
         });
}

class Table {
 public:
  explicit Table(const std::string& path)
      : path_(path), lines_(absl::StrSplit(ReadText(path), '\n')) {}

  size_t size() const { return lines_.size(); }
  const std::string& line(size_t index) const { return lines_[index]; }

  // The given columns of every line from `first` on, none of which may be wider than `width`.
  NumberRows Rows(size_t first, char separator, size_t width,
                  const std::vector<size_t>& columns) const {
    NumberRows rows;
    std::string marks;
    for (size_t i = first; i < size(); ++i) {
      const std::vector<std::string> fields = SplitFields(line(i), separator);
      if (fields.empty() || IsComment(line(i))) continue;
      // Without separators of their own, empty fields would shift the rest.
      if (fields.size() > width ||
          fields.size() <= (separator == ' ' ? width - 1 : std::ranges::max(columns))) {
        Reject("{}: line {} has {} columns, not {}", path_, i + 1, fields.size(), width);
      }
      std::vector<double>& row = rows.emplace_back();
      for (const size_t column : columns) {
        const std::string& field = fields[column];
        const std::optional<double> number = Number(field);
        if (!number) Reject("{}: line {} has {:?} where a number should be", path_, i + 1, field);
        if (const size_t mark = field.find_first_of(".,"); mark != std::string::npos) {
          marks += field[mark];
        }
        if (!marks.empty() && marks.back() != marks.front()) {
          Reject(
              "{}: line {} has {:?}, but earlier numbers have \"{}\"; use one decimal mark, and "
              "none for thousands",
              path_, i + 1, field, marks.front());
        }
        row.push_back(*number);
      }
    }
    if (rows.empty()) Reject("{}: it has no rows of numbers", path_);
    return rows;
  }

 private:
  std::string path_;
  std::vector<std::string> lines_;
};

// In this order, because a line that is split by one may hold the later ones.
constexpr std::string_view kSeparators = ";\t, ";

}  // namespace

NumberRows ReadPlainTable(const std::string& path, size_t columns) {
  const Table table(path);
  std::vector<size_t> all(columns);
  std::iota(all.begin(), all.end(), 0);
  for (size_t i = 0; i < table.size(); ++i) {
    for (const char separator : kSeparators) {
      const std::vector<std::string> fields = SplitFields(table.line(i), separator);
      if (fields.size() >= columns &&
          std::ranges::all_of(fields, [](const std::string& f) { return Number(f).has_value(); })) {
        return table.Rows(i, separator, columns, all);
      }
    }
  }
  Reject("{}: it has no line of {} numbers", path, columns);
}

NumberRows ReadNamedColumns(const std::string& path, const std::vector<std::string>& names,
                            const std::vector<std::string>& unsupported) {
  const Table table(path);
  for (size_t i = 0; i < table.size(); ++i) {
    const std::string plain =
        absl::StrReplaceAll(absl::AsciiStrToLower(table.line(i)), {{"#", ""}, {"_", ""}});
    for (const char separator : kSeparators) {
      const std::vector<std::string> headings = SplitFields(plain, separator);
      const auto times = [&](const std::string& name) {
        return std::ranges::count(headings, name);
      };
      if (!std::ranges::all_of(names, times)) continue;
      for (const std::string& name : unsupported) {
        if (times(name) > 0) Reject("{}: a column {} is not supported; remove it", path, name);
      }
      std::vector<size_t> columns;
      for (const std::string& name : names) {
        if (times(name) > 1) Reject("{}: line {} has several columns {}", path, i + 1, name);
        columns.push_back(std::ranges::find(headings, name) - headings.begin());
      }
      return table.Rows(i + 1, separator, headings.size(), columns);
    }
  }
  Reject("{}: no line has the headings {}", path, fmt::join(names, ", "));
}

}  // namespace ksztau::client
