#include "client/formats/text_table.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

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

  // One column of those rows, as it is written.
  std::vector<std::string> Texts(size_t first, char separator, size_t column, bool filled) const {
    std::vector<std::string> texts;
    for (size_t i = first; i < size(); ++i) {
      const std::vector<std::string> fields = SplitFields(line(i), separator);
      if (fields.empty() || IsComment(line(i))) continue;
      texts.push_back(column < fields.size() ? fields[column] : "");
      if (filled && texts.back().empty())
        Reject("{}: line {} has nothing in column {}", path_, i + 1, column + 1);
    }
    return texts;
  }

 private:
  std::string path_;
  std::vector<std::string> lines_;
};

// In this order, because a line that is split by one may hold the later ones.
constexpr std::string_view kSeparators = ";\t, ";

// The last line above the numbers that has all of some headings. A title may have them too.
struct Heading {
  size_t line;
  char separator;
  std::vector<std::string> names;

  static std::optional<Heading> Find(const Table& table, const std::vector<std::string>& wanted) {
    std::optional<Heading> last;
    for (size_t i = 0; i < table.size(); ++i) {
      const std::string plain =
          absl::StrReplaceAll(absl::AsciiStrToLower(table.line(i)), {{"#", ""},
                                                                     {"_", ""},
                                                                     {"τ", "tau"},
                                                                     {"tau_values", "tau"},
                                                                     {"true_tau", "tau"},
                                                                     {"filename", "file"},
                                                                     {"file_name", "file"}});
      for (const char separator : kSeparators) {
        Heading heading{.line = i, .separator = separator, .names = SplitFields(plain, separator)};
        if (std::ranges::all_of(wanted, [&](const auto& name) { return heading.Has(name); })) {
          last = heading;
          break;
        }
      }
      if (!last || last->line == i || IsComment(table.line(i))) continue;
      const std::vector<std::string> fields = SplitFields(table.line(i), last->separator);
      if (std::ranges::none_of(fields, [](const auto& f) { return Number(f).has_value(); }))
        continue;
      // A comment that is wider than a lone column is a sentence.
      if (IsComment(table.line(last->line)) && fields.size() == 1 && last->names.size() > 1)
        return std::nullopt;
      break;
    }
    return last;
  }

  bool Has(const std::string& name) const { return std::ranges::count(names, name) > 0; }

  size_t Column(const std::string& path, const std::string& name) const {
    if (std::ranges::count(names, name) > 1)
      Reject("{}: line {} has several columns {}", path, line + 1, name);
    return std::ranges::find(names, name) - names.begin();
  }
};

NumberRows PlainRows(const Table& table, const std::string& path, size_t columns) {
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

// NumPy writes whole numbers as 1.0e+00.
std::optional<uint64_t> WholeNumber(const std::string& text) {
  if (uint64_t whole = 0; absl::SimpleAtoi(text, &whole)) return whole;
  // A spreadsheet writes large ones like that too, but with digits missing.
  const bool abridged = text.size() < 18 && text.find_first_of("eE") != std::string::npos;
  const double number = Number(text).value_or(-1);
  if (abridged || number < 0 || number >= 0x1p53 || number != std::floor(number)) return {};
  return static_cast<uint64_t>(number);
}

}  // namespace

NumberRows ReadPlainTable(const std::string& path, size_t columns) {
  return PlainRows(Table(path), path, columns);
}

NumberRows ReadNamedColumns(const std::string& path, const std::vector<std::string>& names,
                            const std::vector<std::string>& unsupported) {
  const Table table(path);
  const std::optional<Heading> heading = Heading::Find(table, names);
  if (!heading) Reject("{}: no line has the headings {}", path, fmt::join(names, ", "));
  for (const std::string& name : unsupported) {
    if (heading->Has(name)) Reject("{}: a column {} is not supported; remove it", path, name);
  }
  std::vector<size_t> columns;
  columns.reserve(names.size());
  for (const std::string& name : names) columns.push_back(heading->Column(path, name));
  return table.Rows(heading->line + 1, heading->separator, heading->names.size(), columns);
}

LabelTable ReadLabelTable(const std::string& path) {
  const Table table(path);
  LabelTable labels;
  const std::optional<Heading> found = Heading::Find(table, {"tau"});
  if (!found) {
    try {
      for (const std::vector<double>& row : PlainRows(table, path, 1)) labels.tau.push_back(row[0]);
    } catch (const Error& error) {
      Reject("{}; give one τ to a line, or head its column tau", error.what());
    }
    return labels;
  }
  const Heading& heading = *found;
  for (const std::vector<double>& row :
       table.Rows(heading.line + 1, heading.separator, heading.names.size(),
                  {heading.Column(path, "tau")})) {
    labels.tau.push_back(row[0]);
  }
  const auto texts = [&](const std::string& name) {
    return heading.Has(name) ? table.Texts(heading.line + 1, heading.separator,
                                           heading.Column(path, name), /*filled=*/true)
                             : std::vector<std::string>();
  };
  const auto whole_numbers = [&](const std::string& name) {
    std::vector<uint64_t> numbers;
    for (const std::string& text : texts(name)) {
      const std::optional<uint64_t> number = WholeNumber(text);
      if (!number) Reject("{}: the {} {:?} is not a whole number", path, name, text);
      numbers.push_back(*number);
    }
    return numbers;
  };
  labels.files = texts("file");
  labels.indices = whole_numbers("index");
  labels.seeds = whole_numbers("seed");
  for (size_t column = 0; column < heading.names.size(); ++column) {
    const std::string& name = heading.names[column];
    if (name == "tau" || name == "file" || name == "index" || name == "seed") continue;
    labels.others[column + 1] =
        table.Texts(heading.line + 1, heading.separator, column, /*filled=*/false);
  }
  return labels;
}

}  // namespace ksztau::client
