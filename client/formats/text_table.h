#pragma once

// Tables of numbers as people and spreadsheets save them: split by commas, semicolons, tabs or
// spaces, with titles, # comments, blank lines, quotes or decimal commas. Errors are thrown as
// Error, with the file's name and the line.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace ksztau::client {

using NumberRows = std::vector<std::vector<double>>;

// A table of exactly `columns` columns, whose heading, if it has one, means nothing.
NumberRows ReadPlainTable(const std::string& path, size_t columns);

// The columns with these headings, in this order; case and underscores do not matter. Other columns
// are skipped, but one headed as in `unsupported` is an error, since its author expects it to
// count.
NumberRows ReadNamedColumns(const std::string& path, const std::vector<std::string>& names,
                            const std::vector<std::string>& unsupported);

// Columns of equal length. All but the first may be empty.
struct LabelTable {
  std::vector<double> tau;
  std::vector<std::string> files;
  std::vector<uint64_t> indices;
  std::vector<uint64_t> seeds;
  std::map<size_t, std::vector<std::string>> others;  // By their numbers, from 1.
};

// From the columns tau, file, index and seed, or from a plain list of τ.
LabelTable ReadLabelTable(const std::string& path);

}  // namespace ksztau::client
