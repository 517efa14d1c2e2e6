#include <highfive/H5Exception.hpp>
#include <memory>

#include "client/cli/bands_command.h"
#include "client/cli/import_command.h"
#include "client/cli/invocation.h"
#include "client/cli/options.h"
#include "client/cli/progress_bar.h"
#include "client/cli/text.h"
#include "client/cli/transfer.h"
#include "client/error.h"
#include "client/formats/hdf5_export.h"
#include "proto/conventions.h"

namespace ksztau::client {
namespace {

struct Options {
  std::string name;
  std::string file;
  bool overwrite = false;
  v1::ReadDatasetRequest read;
};

v1::Dataset Get(Invocation& invocation, const std::string& name) {
  v1::GetDatasetRequest request;
  request.set_name(name);
  return invocation.server().Call(&Server::Stub::GetDataset, request).dataset();
}

void List(Invocation& invocation) {
  const auto response = invocation.server().AllPages(&Server::Stub::ListDatasets);
  invocation.Print({{"datasets", ToJson(response)["datasets"]}}, [&] {
    std::vector<Row> rows = {{"name", "maps", "pixels", "field", "geometry", "τ", "size", "made"}};
    for (const v1::Dataset& dataset : response.datasets()) {
      rows.push_back({dataset.name(), std::to_string(dataset.count()),
                      fmt::format("{}²", dataset.side()),
                      fmt::format("{:.2f}°", dataset.field_deg()),
                      GeometryOf(dataset) == v1::GEOMETRY_PAPER ? "paper"
                      : GeometryOf(dataset) == v1::GEOMETRY_SKY ? "sky"
                                                                : "-",
                      fmt::format("{:.4f} to {:.4f}", dataset.tau().low(), dataset.tau().high()),
                      FormatBytes(dataset.bytes()), FormatTime(dataset.created())});
    }
    PrintTable(rows);
  });
}

void Download(Server& server, const v1::Dataset& dataset, v1::ReadDatasetRequest request,
              const std::string& path) {
  Hdf5Export file(path, dataset, ToJson(dataset).dump());
  ProgressBar bar("export " + dataset.name());
  request.set_name(dataset.name());
  server.Stream(&Server::Stub::ReadDataset, request, [&](const v1::ReadDatasetResponse& batch) {
    file.Append(batch);
    bar.Show(file.written(), dataset.count(), "maps");
  });
  file.Finish();
}

void Export(Invocation& invocation, const Options& options) {
  const v1::Dataset dataset = Get(invocation, options.name);
  try {
    const int64_t pixel_bytes = dataset.count() * dataset.side() * dataset.side() * 4;
    WriteWhole(options.file, options.overwrite, std::max(dataset.bytes(), pixel_bytes),
               [&](const std::string& partial) {
                 Download(invocation.server(), dataset, options.read, partial);
               });
  } catch (const HighFive::Exception&) {
    throw Error(ExitCode::kFailed,
                fmt::format("cannot write {}; the disk or your quota may be full", options.file));
  }
  invocation.Print(
      {{"dataset", dataset.name()}, {"file", options.file}, {"count", dataset.count()}},
      [&] { fmt::println("Wrote dataset {} to {}", dataset.name(), options.file); });
}

void Delete(Invocation& invocation, const std::string& name) {
  v1::DeleteDatasetRequest request;
  request.set_name(name);
  const v1::Dataset dataset =
      invocation.server().Call(&Server::Stub::DeleteDataset, request).dataset();
  invocation.Print(ToJson(dataset), [&] { fmt::println("Deleted dataset {}", name); });
}

}  // namespace

void AddDatasetCommands(CLI::App& app, Invocation& invocation) {
  CLI::App* dataset =
      app.add_subcommand("dataset", "List, describe, import, export and delete datasets")
          ->require_subcommand(1);
  const auto options = std::make_shared<Options>();
  const auto set_name = [options](const std::string& text) { options->name = text; };
  dataset->add_subcommand("list", "All datasets")->callback([&invocation] { List(invocation); });

  CLI::App* show = dataset->add_subcommand("show", "All that made a dataset");
  AddOption(show, "name", "", "The dataset", set_name)->required();
  show->callback(
      [options, &invocation] { invocation.Print(ToJson(Get(invocation, options->name))); });

  CLI::App* to_file = dataset->add_subcommand("export", "Write a dataset to an HDF5 file");
  AddOption(to_file, "name", "", "The dataset", set_name)->required();
  to_file->add_option("file", options->file, "Such as maps.h5")->type_name("")->required();
  to_file->add_flag("--force", options->overwrite, "Replace the file if it exists");
  to_file->add_flag_callback(
      "--bands", [options] { options->read.mutable_bands(); }, "Add each map's band powers");
  AddEdgesOption(to_file, &options->read);
  to_file->callback([options, &invocation] { Export(invocation, *options); });

  AddBandsCommand(*dataset, invocation);
  AddImportCommand(*dataset, invocation);

  CLI::App* remove = dataset->add_subcommand("delete", "Delete a dataset that nothing depends on");
  AddOption(remove, "name", "", "The dataset", set_name)->required();
  remove->callback([options, &invocation] { Delete(invocation, options->name); });
}

}  // namespace ksztau::client
