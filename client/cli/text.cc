#include "client/cli/text.h"

#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "proto/conventions.h"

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
  if (value.is_array()) return Plain(value[0]) + " to " + Plain(value[1]);
  return value.dump();
}

void PrintDataset(const v1::Dataset& dataset) {
  fmt::println("Dataset {}: {} map{} of {}² pixels and {:.2f}°, τ from {:.4f} to {:.4f}, seed {}",
               dataset.name(), dataset.count(), dataset.count() == 1 ? "" : "s", dataset.side(),
               dataset.field_deg(), dataset.tau().low(), dataset.tau().high(),
               dataset.simulation().seed());
}

void PrintModel(const v1::Model& model) {
  fmt::println("Model {}: {} trained on {} maps, RMSE {:.5f} on {} validation maps",
               PinnedName(model), model.training().recipe(), model.training_maps(),
               model.validation_rmse(), model.validation_maps());
  WarnIfLeaking(model.geometry());
}

void PrintEvaluation(const v1::Evaluation& found) {
  const auto n = static_cast<double>(found.n());
  const auto fixed = [](double value, int digits) { return fmt::format("{:.{}f}", value, digits); };
  fmt::println("Model {}:{} on {} maps of {} that it has not seen", found.model(),
               found.model_version(), found.n(), found.dataset());
  PrintTable({{"  RMSE", fixed(found.rmse(), 5)},
              {"  MAE", fixed(found.mae(), 5)},
              {"  bias", fixed(found.bias(), 5)},
              {"  mean σ", fixed(found.mean_sigma(), 5)},
              {"  R²", found.has_r2() ? fixed(found.r2(), 3) : "-"},
              {"  Pearson r", found.has_pearson_r() ? fixed(found.pearson_r(), 3) : "-"},
              {"  χ²/N", fixed(found.chi2() / n, 2)},
              {"  in the 68% interval", fixed(100 * found.coverage_68(), 1) + "%"},
              {"  in the 95% interval", fixed(100 * found.coverage_95(), 1) + "%"},
              {"  NLL", fixed(found.nll(), 3)}});
  WarnIfLeaking(found.model_geometry());
  if (found.model_geometry() != found.dataset_geometry()) {
    fmt::println(
        "These maps are in another geometry than the model's, so it does not apply to them.");
  }
  if (found.out_of_distribution() > 0) {
    fmt::println("These figures include maps that predict would refuse: {}",
                 found.out_of_distribution());
  }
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

void PrintResult(const v1::JobResult& result) {
  if (result.has_dataset()) PrintDataset(result.dataset());
  if (result.has_model()) PrintModel(result.model());
  if (result.has_evaluation()) PrintEvaluation(result.evaluation());
}

void WarnIfLeaking(v1::Geometry training_geometry) {
  if (training_geometry != v1::GEOMETRY_PAPER) return;
  fmt::println(
      "The model learnt from the paper geometry, which leaks τ: its errors are too small for a "
      "real sky.");
}

std::string FormatTime(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%d %H:%M", absl::FromUnixSeconds(time.seconds()),
                          absl::LocalTimeZone());
}

}  // namespace ksztau::client
