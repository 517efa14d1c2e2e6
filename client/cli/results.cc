#include "client/cli/results.h"

#include <fmt/format.h>

#include <map>

#include "client/cli/text.h"
#include "proto/conventions.h"

namespace ksztau::client {
namespace {

std::string Fixed(bool known, double value, int digits) {
  return known ? fmt::format("{:.{}f}", value, digits) : "-";
}

// An error of zero stands for none.
std::string WithError(double value, double error, int digits, const char* unit = "") {
  return Fixed(true, value, digits) + (error > 0 ? " ± " + Fixed(true, error, digits) : "") + unit;
}

void PrintLeakTests(const char* subject, const v1::LeakTests& tests) {
  if (!tests.leaks()) return;
  fmt::println(
      "{} leak τ through position: R² is {:.2f} in the grid test, and {:.2f} in the ring test.",
      subject, tests.grid_r2(), tests.ring_r2());
}

void PrintSweep(const v1::Sweep& sweep) {
  const bool online = sweep.trials(0).has_log_evidence();
  std::vector<Row> rows = {{"trial", "state", "epochs", "best", "validation loss"}};
  if (online) rows[0].emplace_back("log evidence");
  for (const v1::Trial& trial : sweep.trials()) {
    const auto* state = v1::TrialState_descriptor()->FindValueByNumber(trial.state());
    Row& row = rows.emplace_back(
        Row{std::to_string(trial.number()), state != nullptr ? ShortName(*state) : "unknown",
            std::to_string(trial.epochs()), Fixed(trial.has_best_epoch(), trial.best_epoch(), 0),
            Fixed(trial.has_validation_loss(), trial.validation_loss(), 4)});
    if (online) row.push_back(Fixed(trial.has_log_evidence(), trial.log_evidence(), 1));
    for (const auto& [setting, value] :
         std::map<std::string, std::string>(trial.settings().begin(), trial.settings().end())) {
      if (rows.size() == 2) rows[0].push_back(setting);
      row.push_back(value);
    }
  }
  PrintTable(rows);
  PrintModel(sweep.model());
}

void PrintByTau(const v1::Evaluation& found) {
  std::vector<Row> rows = {{"  true τ", "maps", "bias", "RMSE", "in the 68% interval"}};
  for (const v1::TauBin& bin : found.by_tau()) {
    rows.push_back(
        {fmt::format("  {:.4f} to {:.4f}", bin.tau().low(), bin.tau().high()),
         std::to_string(bin.n()), WithError(bin.metrics().bias(), bin.errors().bias(), 5),
         WithError(bin.metrics().rmse(), bin.errors().rmse(), 5),
         WithError(100 * bin.metrics().coverage_68(), 100 * bin.errors().coverage_68(), 0, "%")});
  }
  if (rows.size() == 1) return;
  fmt::println("Estimates are pulled towards the middle of the prior:");
  PrintTable(rows);
}

void PrintEvaluation(const v1::Evaluation& found) {
  const auto n = static_cast<double>(found.n());
  const v1::Metrics& errors = found.errors();
  fmt::println("Model {}:{} on {} maps of {} that it has not seen", found.model(),
               found.model_version(), found.n(), found.dataset());
  PrintTable({{"  RMSE", WithError(found.rmse(), errors.rmse(), 5)},
              {"  MAE", WithError(found.mae(), errors.mae(), 5)},
              {"  bias", WithError(found.bias(), errors.bias(), 5)},
              {"  mean σ", WithError(found.mean_sigma(), 0, 5)},
              {"  R²", found.has_r2() ? WithError(found.r2(), errors.r2(), 3) : "-"},
              {"  Pearson r",
               found.has_pearson_r() ? WithError(found.pearson_r(), errors.pearson_r(), 3) : "-"},
              {"  χ²/N", WithError(found.chi2() / n, errors.chi2() / n, 2)},
              {"  in the 68% interval",
               WithError(100 * found.coverage_68(), 100 * errors.coverage_68(), 1, "%")},
              {"  in the 95% interval",
               WithError(100 * found.coverage_95(), 100 * errors.coverage_95(), 1, "%")},
              {"  NLL", WithError(found.nll(), errors.nll(), 3)},
              {"  calibrated", !found.has_calibrated() ? "unknown"
                               : found.calibrated()    ? "yes"
                                                       : "no"}});
  PrintByTau(found);
  if (found.has_job_id())
    fmt::println("For each map's τ and σ: ksztau job predictions {}", found.job_id());
  PrintLeakTests("These maps", found.leak_tests());
  WarnIfLeaking(found.model_leaks() || found.model_geometry() == v1::GEOMETRY_PAPER);
  if (found.model_geometry() != found.dataset_geometry() &&
      found.model_geometry() != v1::GEOMETRY_UNSPECIFIED &&
      found.dataset_geometry() != v1::GEOMETRY_UNSPECIFIED) {
    fmt::println(
        "These maps are in another geometry than the model's, so it does not apply to them.");
  }
  if (found.out_of_distribution() > 0) {
    fmt::println("These figures include maps that predict would refuse: {}",
                 found.out_of_distribution());
  }
}

}  // namespace

void PrintDataset(const v1::Dataset& dataset) {
  fmt::println(
      "Dataset {}: {} map{} of {}² pixels and {:.2f}°, τ from {:.4f} to {:.4f}, {}", dataset.name(),
      dataset.count(), dataset.count() == 1 ? "" : "s", dataset.side(), dataset.field_deg(),
      dataset.tau().low(), dataset.tau().high(),
      dataset.has_imported() ? "imported" : fmt::format("seed {}", dataset.simulation().seed()));
  if (!dataset.has_observation()) return;
  const v1::ObserveSpec& spec = dataset.observation();
  fmt::println("They are those of {}, seen through a beam of {:g}′ with {} and the noise seed {}.",
               spec.dataset(), spec.beam_arcmin(),
               spec.experiment().empty() ? "your table" : "the preset " + spec.experiment(),
               spec.seed());
}

void PrintModel(const v1::Model& model) {
  fmt::println("Model {}: {} trained on {} maps, RMSE {:.5f} {}", PinnedName(model),
               model.training().recipe(), model.training_maps(), model.validation_rmse(),
               model.validation_maps() > 0
                   ? fmt::format("on {} validation maps", model.validation_maps())
                   : "with each box left out in turn");
  PrintLeakTests("Its maps", model.leak_tests());
  WarnIfLeaking(Leaks(model));
}

void PrintResult(const v1::JobResult& result) {
  if (result.has_dataset()) PrintDataset(result.dataset());
  if (result.has_model()) PrintModel(result.model());
  if (result.has_sweep()) PrintSweep(result.sweep());
  if (result.has_evaluation()) PrintEvaluation(result.evaluation());
}

void PrintCurve(const google::protobuf::RepeatedPtrField<v1::Epoch>& curve) {
  if (curve.empty()) return;
  const bool online = curve.rbegin()->has_log_evidence();
  std::vector<Row> rows = {{"epoch", "training loss", "validation loss", "learning rate"}};
  if (online) rows[0].insert(rows[0].end(), {"log evidence", "noise"});
  for (const v1::Epoch& epoch : curve) {
    rows.push_back({std::to_string(epoch.epoch()), fmt::format("{:.4f}", epoch.training_loss()),
                    fmt::format("{:.4f}", epoch.validation_loss()),
                    fmt::format("{:.2e}", epoch.learning_rate())});
    if (!online) continue;
    rows.back().push_back(Fixed(epoch.has_log_evidence(), epoch.log_evidence(), 1));
    rows.back().push_back(Fixed(epoch.has_noise(), epoch.noise(), 3));
  }
  PrintTable(rows);
}

void WarnIfLeaking(bool model_leaks) {
  if (!model_leaks) return;
  fmt::println(
      "The model learnt from a geometry that leaks τ: its errors are too small for a real sky.");
}

}  // namespace ksztau::client
