#include <fmt/ranges.h>

#include <memory>

#include "client/cli/invocation.h"
#include "client/cli/options.h"
#include "client/cli/results.h"
#include "client/cli/text.h"
#include "client/cli/transfer.h"
#include "proto/conventions.h"

namespace ksztau::client {
namespace {

struct Options {
  std::string model;
  std::string alias;
  std::string file;
  bool overwrite = false;
  bool remove = false;
};

v1::Model Get(Invocation& invocation, const std::string& reference) {
  v1::GetModelRequest request;
  request.set_model(reference);
  return invocation.server().Call(&Server::Stub::GetModel, request).model();
}

void List(Invocation& invocation, const Options& /*options*/) {
  const auto response = invocation.server().AllPages(&Server::Stub::ListModels);
  invocation.Print({{"models", ToJson(response)["models"]}}, [&] {
    std::vector<Row> rows = {
        {"model", "recipe", "dataset", "pixels", "field", "validation RMSE", "made", "aliases"}};
    for (const v1::Model& model : response.models()) {
      rows.push_back({PinnedName(model), model.training().recipe(),
                      model.imported() ? "(imported)" : model.training().dataset(),
                      fmt::format("{}²", model.side()), fmt::format("{:.2f}°", model.field_deg()),
                      fmt::format("{:.5f}", model.validation_rmse()), FormatTime(model.created()),
                      fmt::to_string(fmt::join(model.aliases(), ", "))});
    }
    PrintTable(rows);
  });
}

void Show(Invocation& invocation, const Options& options) {
  invocation.Print(ToJson(Get(invocation, options.model)));
}

void Export(Invocation& invocation, const Options& options) {
  v1::ExportModelRequest request;
  request.set_model(PinnedName(Get(invocation, options.model)));
  WriteWhole(options.file, options.overwrite, 0, [&](const std::string& partial) {
    std::ofstream file(partial, std::ios::binary);
    invocation.server().Stream(&Server::Stub::ExportModel, request,
                               [&](const v1::ExportModelResponse& next) { file << next.part(); });
    if (!file.flush())
      throw Error(ExitCode::kFailed,
                  fmt::format("cannot write {}; the disk or your quota may be full", options.file));
  });
  invocation.Print({{"model", request.model()}, {"file", options.file}},
                   [&] { fmt::println("Wrote model {} to {}", request.model(), options.file); });
}

v1::Model Send(Server& server, const Options& options) {
  OutgoingFile file(options.file, "import " + options.model);
  return server
      .Send(&Server::Stub::ImportModel,
            [&](v1::ImportModelRequest& request) {
              request.mutable_spec()->set_name(options.model);
              request.mutable_spec()->set_sha256(file.sha256());
              return file.Next(*request.mutable_part());
            })
      .model();
}

void Import(Invocation& invocation, const Options& options) {
  const v1::Model model = Send(invocation.server(), options);
  invocation.Print(ToJson(model), [&] { PrintModel(model); });
}

void Alias(Invocation& invocation, const Options& options) {
  if (options.remove != options.model.empty()) Reject("give either a model or --remove");
  v1::SetAliasRequest request;
  request.set_alias(options.alias);
  request.set_model(options.model);
  const v1::Model model = invocation.server().Call(&Server::Stub::SetAlias, request).model();
  invocation.Print(ToJson(model), [&] {
    fmt::println("{} {} means {}", options.alias, options.remove ? "no longer" : "now",
                 PinnedName(model));
  });
}

void Delete(Invocation& invocation, const Options& options) {
  v1::DeleteModelRequest request;
  request.set_model(options.model);
  const v1::Model model = invocation.server().Call(&Server::Stub::DeleteModel, request).model();
  invocation.Print(ToJson(model), [&] { fmt::println("Deleted model {}", PinnedName(model)); });
}

}  // namespace

void AddModelCommands(CLI::App& app, Invocation& invocation) {
  CLI::App* model = app.add_subcommand("model", "List, describe, import, export and delete models")
                        ->require_subcommand(1);
  const auto options = std::make_shared<Options>();
  const auto add = [&](const char* name, const char* help,
                       void (*action)(Invocation&, const Options&)) {
    return model->add_subcommand(name, help)->callback([options, action, &invocation] {
      action(invocation, *options);
    });
  };
  const auto add_model = [&](CLI::App* command,
                             const char* help = "NAME, NAME:VERSION or an alias") {
    return AddOption(command, "model", "", help, [options](Text text) { options->model = text; });
  };
  add("list", "Every version of every model", List);
  add_model(add("show", "A model's settings and prior", Show))->required();

  CLI::App* to_file =
      add("export", "Write a model to a file that another server can import", Export);
  add_model(to_file)->required();
  to_file->add_option("file", options->file, "Such as mine.safetensors")->type_name("")->required();
  to_file->add_flag("--force", options->overwrite, "Replace the file if it exists");

  CLI::App* from_file = add("import", "Add a model from a file", Import);
  add_model(from_file, "Its name here; one that exists gets a new version")->required();
  from_file->add_option("file", options->file, "From model export, or from a GPU node")
      ->type_name("")
      ->required();

  CLI::App* alias = add("alias", "Give one version a further name, which can move", Alias);
  AddOption(alias, "alias", "", "\"default\" is used when no model is named", [options](Text text) {
    options->alias = text;
  })->required();
  add_model(alias);
  alias->add_flag("--remove", options->remove, "Remove the alias");

  add_model(add("delete", "Delete a version that nothing depends on", Delete),
            "NAME:VERSION, or a NAME with one version")
      ->required();
}

}  // namespace ksztau::client
