#include <algorithm>
#include <future>
#include <memory>
#include <utility>

#include "client/cli/invocation.h"
#include "client/cli/map_arguments.h"
#include "client/cli/progress_bar.h"
#include "client/cli/results.h"
#include "client/cli/text.h"
#include "proto/conventions.h"

namespace ksztau::client {
namespace {

struct Options {
  MapArguments maps;
  std::string model;
  bool force = false;
};

struct Result {
  std::string file;
  v1::Prediction prediction;
  std::optional<double> true_tau;
};

void PredictFile(Server& server, const Options& options, const v1::Model& model,
                 const std::string& name, std::vector<Result>& results) {
  const std::unique_ptr<MapFile> file = OpenMapFile(name);
  const MapInfo& info = file->info();
  v1::PredictRequest shared;
  const KnownSky sky = DescribeSky(info, options.maps.sky);
  shared.set_height(info.height);
  shared.set_width(info.width);
  shared.set_units(sky.units);
  shared.set_field_deg(sky.field_deg);
  shared.set_model(PinnedName(model));
  shared.set_force(options.force);
  const int64_t batch = MapsPerMessage(info);
  // One message travels while the server works on the one before.
  std::future<v1::PredictResponse> earlier;
  const auto collect = [&](std::future<v1::PredictResponse> answer) {
    if (!answer.valid()) return;
    const v1::PredictResponse response = answer.get();
    for (const v1::Prediction& prediction : response.predictions()) {
      Result& result = results.emplace_back(name, prediction, std::nullopt);
      if (!info.true_tau.empty()) result.true_tau = info.true_tau.at(prediction.index());
    }
  };
  ProgressBar bar(name);
  for (int64_t first = 0; first < info.count; first += batch) {
    bar.Show(first, info.count, "maps");
    const std::vector<float> pixels = file->Read(first, std::min(batch, info.count - first));
    v1::PredictRequest request = shared;
    request.set_pixels(pixels.data(), pixels.size() * sizeof(float));
    request.set_first_index(first);
    collect(std::exchange(earlier,
                          std::async(std::launch::async, [&server, request = std::move(request)] {
                            return server.Call(&Server::Stub::Predict, request);
                          })));
  }
  collect(std::move(earlier));
}

Json ToJson(const v1::Model& model, const std::vector<Result>& results) {
  Json predictions = Json::array();
  for (const auto& [file, prediction, true_tau] : results) {
    Json entry = {{"file", file}};
    entry.update(client::ToJson(prediction));
    entry["true_tau"] = true_tau ? Json(*true_tau) : Json();
    predictions.push_back(std::move(entry));
  }
  return {{"model", model.name()},
          {"model_version", model.version()},
          {"prior", client::ToJson(model.prior())},
          {"geometry", client::ToJson(model)["geometry"]},
          {"tau_convention", model.tau_convention()},
          {"assumptions", Assumptions(model)},
          {"model_leaks", Leaks(model)},
          {"predictions", std::move(predictions)}};
}

void PrintForPeople(const v1::Model& model, const std::vector<Result>& results) {
  const bool labelled =
      std::ranges::any_of(results, [](const Result& r) { return r.true_tau.has_value(); });
  std::vector<Row> rows = {{"file", "map", "τ ± σ"}};
  if (labelled) rows[0].emplace_back("true τ");
  for (const auto& [file, found, true_tau] : results) {
    Row& row = rows.emplace_back(Row{file, std::to_string(found.index())});
    row.push_back(found.has_tau() ? fmt::format("{:.4f} ± {:.4f}", found.tau(), found.sigma())
                                  : "refused");
    if (labelled) row.push_back(true_tau ? fmt::format("{:.4f}", *true_tau) : "");
    if (found.has_reason()) {
      row.push_back(found.reason());
    } else if (found.tau() < model.prior().tau().low() ||
               found.tau() > model.prior().tau().high()) {
      row.emplace_back("outside the prior: an extrapolation");
    } else if (found.near_edge()) {
      row.emplace_back("near the prior's edge");
    }
  }
  PrintTable(rows);
  fmt::println("Model {}. {}", PinnedName(model), Assumptions(model));
  WarnIfLeaking(Leaks(model));
}

void Predict(Invocation& invocation, const Options& options) {
  // A mistake in the last file should not wait for the first to be done.
  for (const std::string& name : options.maps.files) Inspect(name, options.maps.sky);
  v1::GetModelRequest wanted;
  wanted.set_model(options.model);
  const v1::Model model = invocation.server().Call(&Server::Stub::GetModel, wanted).model();
  std::vector<Result> results;
  for (const std::string& name : options.maps.files) {
    AboutFile(name, [&] { PredictFile(invocation.server(), options, model, name, results); });
  }
  invocation.Print(ToJson(model, results), [&] { PrintForPeople(model, results); });
  const auto refused =
      std::ranges::count_if(results, [](const Result& r) { return !r.prediction.has_tau(); });
  if (refused > 0) {
    throw Error(
        ExitCode::kMapRefused,
        fmt::format("no τ for {} of {} maps, which are unlike the model's training maps{}", refused,
                    results.size(), options.force ? "" : "; --force gives it anyway"));
  }
}

}  // namespace

void AddPredictCommand(CLI::App& app, Invocation& invocation) {
  CLI::App* command = app.add_subcommand("predict", "Infer τ ± σ from maps in your files");
  command->footer(
      "Examples:\n"
      "  ksztau predict exported.h5 --model mine\n"
      "  ksztau predict map.npy run.h5:/patch --units uK --field-deg 16.29");
  const auto options = std::make_shared<Options>();
  AddMapArguments(command, &options->maps);
  AddOption(command, "--model", "NAME[:VERSION]",
            "Needed if the server has models of several names, and no alias \"default\"",
            [=](const std::string& text) { options->model = text; });
  command->add_flag("--force", options->force, "Give τ even for maps unlike the training maps");
  command->callback([options, &invocation] { Predict(invocation, *options); });
}

}  // namespace ksztau::client
