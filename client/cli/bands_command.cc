#include "client/cli/bands_command.h"

#include <absl/strings/str_split.h>

#include <cmath>
#include <memory>

#include "client/cli/arguments.h"
#include "client/cli/options.h"
#include "client/cli/progress_bar.h"
#include "client/cli/text.h"

namespace ksztau::client {
namespace {

struct Spectra {
  std::vector<double> edges;
  std::vector<double> tau;
  std::vector<std::vector<double>> powers;  // By map, then band.
};

Spectra Download(Server& server, const v1::ReadDatasetRequest& request) {
  v1::GetDatasetRequest which;
  which.set_name(request.name());
  const int64_t count = server.Call(&Server::Stub::GetDataset, which).dataset().count();
  ProgressBar bar("bands " + request.name());
  Spectra spectra;
  server.Stream(&Server::Stub::ReadDataset, request, [&](const v1::ReadDatasetResponse& batch) {
    spectra.edges.assign(batch.band_edges().begin(), batch.band_edges().end());
    for (const v1::MapRecord& map : batch.maps()) {
      spectra.tau.push_back(map.tau());
      spectra.powers.emplace_back(map.band_powers().begin(), map.band_powers().end());
    }
    bar.Show(std::ssize(spectra.tau), count, "maps");
  });
  return spectra;
}

void PrintMeans(const Spectra& spectra) {
  const auto maps = static_cast<double>(spectra.powers.size());
  std::vector<Row> rows = {{"ℓ from", "to", "ℓ(ℓ+1)C_ℓ/2π in µK²", "scatter between maps"}};
  for (size_t band = 0; band + 1 < spectra.edges.size(); ++band) {
    double mean = 0;
    double squares = 0;
    for (const std::vector<double>& map : spectra.powers) mean += map.at(band) / maps;
    for (const std::vector<double>& map : spectra.powers) squares += std::pow(map[band] - mean, 2);
    rows.push_back({fmt::to_string(spectra.edges[band]), fmt::to_string(spectra.edges[band + 1]),
                    fmt::format("{:.4g}", mean),
                    maps > 1 ? fmt::format("{:.2g}", std::sqrt(squares / (maps - 1))) : "-"});
  }
  PrintTable(rows);
}

}  // namespace

void AddEdgesOption(CLI::App* command, v1::ReadDatasetRequest* request) {
  AddOption(command, "--edges", "L,L,...", "Of the bands, in ℓ; by default even in log ℓ",
            [request](Text text) {
              for (const std::string_view edge : absl::StrSplit(text, ',')) {
                request->mutable_bands()->add_edges(ParseNumber<double>("--edges", edge));
              }
            });
}

void AddBandsCommand(CLI::App& dataset, Invocation& invocation) {
  CLI::App* command = dataset.add_subcommand("bands", "The band powers of a dataset's maps");
  const auto request = std::make_shared<v1::ReadDatasetRequest>();
  request->set_without_pixels(true);
  request->mutable_bands();
  AddOption(command, "name", "", "The dataset", [request](Text text) {
    request->set_name(text);
  })->required();
  AddEdgesOption(command, request.get());
  command->callback([request, &invocation] {
    const Spectra spectra = Download(invocation.server(), *request);
    invocation.Print({{"dataset", request->name()},
                      {"band_edges", spectra.edges},
                      {"tau", spectra.tau},
                      {"band_powers", spectra.powers}},
                     [&] { PrintMeans(spectra); });
  });
}

}  // namespace ksztau::client
