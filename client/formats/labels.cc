#include "client/formats/labels.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <map>
#include <numeric>
#include <set>

#include "client/error.h"
#include "client/formats/hdf5_maps.h"

namespace ksztau::client {
namespace {

namespace fs = std::filesystem;
using Rows = std::vector<size_t>;

// The rows that name a file: by its whole path, or else by the longest end of it.
std::vector<Rows> RowsByName(const LabelTable& table, std::span<const NamedInfo> files) {
  std::map<fs::path, Rows> rows;
  for (size_t row = 0; row < table.files.size(); ++row)
    rows[fs::path(table.files[row]).lexically_normal()].push_back(row);
  std::vector<Rows> matches;
  std::map<fs::path, std::string> claimed;
  for (const NamedInfo& file : files) {
    fs::path end = fs::absolute(file.name).lexically_normal();
    if (const fs::path typed = fs::path(file.name).lexically_normal(); rows.contains(typed))
      end = typed;
    while (!rows.contains(end)) {
      if (!end.has_parent_path()) Reject("the labels have no row for {}", file.name);
      end = end.lexically_relative(*end.begin());
    }
    if (const auto [other, first] = claimed.try_emplace(end, file.name); !first) {
      Reject("the labels' {} could mean {} or {}", end.string(), other->second, file.name);
    }
    matches.push_back(rows.at(end));
  }
  return matches;
}

// A shell sorts run10 before run2, and a table's author hardly does.
void RequirePlainOrder(std::span<const NamedInfo> files) {
  if (!std::ranges::is_sorted(files, {}, &NamedInfo::name)) return;
  for (size_t i = 1; i < files.size(); ++i) {
    if (strverscmp(files[i - 1].name.c_str(), files[i].name.c_str()) > 0) {
      Reject("{} comes before {}, so the labels' order is in doubt; give them a column file",
             files[i - 1].name, files[i].name);
    }
  }
}

// Puts `rows` in the order of their indices, which count up from 0 or 1.
void SortByIndex(const LabelTable& table, Rows& rows) {
  if (table.indices.empty() || rows.size() == 1) return;
  std::ranges::sort(rows, {}, [&](size_t row) { return table.indices[row]; });
  const uint64_t first = std::min<uint64_t>(table.indices[rows[0]], 1);
  for (size_t i = 0; i < rows.size(); ++i) {
    if (table.indices[rows[i]] != first + i)
      Reject("the labels do not have the index {} exactly once",
             std::min(first + i, table.indices[rows[i]]));
  }
}

std::vector<Rows> RowsInOrder(const LabelTable& table, std::span<const NamedInfo> files) {
  size_t maps = 0;
  for (const NamedInfo& file : files) maps += file.info.count;
  if (maps != table.tau.size()) Reject("there are {} maps but {} labels", maps, table.tau.size());
  RequirePlainOrder(files);
  Rows all(maps);
  std::iota(all.begin(), all.end(), 0);
  SortByIndex(table, all);
  std::vector<Rows> matches;
  auto next = all.begin();
  for (const NamedInfo& file : files) {
    matches.emplace_back(next, next + file.info.count);
    next += file.info.count;
  }
  return matches;
}

// Whether the texts are the rows' own numbers, from 0 or 1, in another order.
bool IsShuffledCount(const std::vector<std::string>& texts) {
  std::vector<double> numbers;
  for (const std::string& text : texts) {
    if (!absl::SimpleAtod(text, &numbers.emplace_back())) return false;
  }
  if (std::ranges::is_sorted(numbers)) return false;
  std::ranges::sort(numbers);
  return (numbers[0] == 0 || numbers[0] == 1) &&
         std::ranges::adjacent_find(numbers, [](double a, double b) { return b != a + 1; }) ==
             numbers.end();
}

// Rows that are taken in their order must have no column that gives them another.
void RequireNoHiddenOrder(const LabelTable& table, std::span<const NamedInfo> files) {
  const auto stem = [](const std::string& name) {
    const std::string last = name.substr(name.find_last_of("/\\") + 1);
    return fs::path(last).stem();
  };
  std::set<fs::path> stems;
  for (const NamedInfo& file : files) stems.insert(stem(file.name));
  const bool by_order =
      table.indices.empty() &&
      (table.files.empty() ||
       std::ranges::any_of(files, [](const NamedInfo& file) { return file.info.count > 1; }));
  for (const auto& [column, texts] : table.others) {
    if (by_order && IsShuffledCount(texts)) {
      Reject(
          "column {} of the labels numbers the rows in another order; head it index, or remove it",
          column);
    }
    std::set<fs::path> named;
    for (const std::string& text : texts) named.insert(stem(text));
    if (table.files.empty() && files.size() > 1 && std::ranges::includes(named, stems)) {
      Reject("column {} of the labels seems to name the files; head it file, and give whole names",
             column);
    }
  }
}

}  // namespace

void ApplyLabels(const LabelTable& table, std::span<NamedInfo> files) {
  RequireNoHiddenOrder(table, files);
  std::vector<Rows> matches =
      table.files.empty() ? RowsInOrder(table, files) : RowsByName(table, files);
  for (size_t i = 0; i < files.size(); ++i) {
    MapInfo& info = files[i].info;
    Rows& rows = matches[i];
    if (std::ssize(rows) != info.count)
      Reject("{} has {} maps but {} labels", files[i].name, info.count, rows.size());
    if (!table.files.empty()) SortByIndex(table, rows);
    // The file's convention went with its own τ.
    info.tau_convention = v1::TAU_CONVENTION_UNSPECIFIED;
    info.true_tau.clear();
    if (!table.seeds.empty()) info.seeds.clear();
    for (const size_t row : rows) {
      info.true_tau.push_back(table.tau[row]);
      if (!table.seeds.empty()) info.seeds.push_back(table.seeds[row]);
    }
  }
}

void FindLabels(std::span<NamedInfo> files) {
  std::set<fs::path> used;
  for (auto& [name, info] : files) {
    if (!info.true_tau.empty()) continue;
    if (info.tau_file.empty() || info.count != 1)
      Reject("{}: it does not give τ; pass a table with --labels", name);
    info.true_tau = {ReadRunTau(info.tau_file)};
    if (!used.insert(fs::canonical(info.tau_file)).second) {
      Reject("several runs lie beside {}, which has one τ; pass a table with --labels",
             info.tau_file);
    }
  }
}

}  // namespace ksztau::client
