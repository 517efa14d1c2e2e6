#include <fmt/format.h>

#include <memory>

#include "client/cli/invocation.h"
#include "client/cli/options.h"
#include "client/cli/text.h"
#include "proto/conventions.h"

namespace ksztau::client {
namespace {

void List(Invocation& invocation) {
  const auto response =
      invocation.server().Call(&Server::Stub::ListModels, v1::ListModelsRequest());
  invocation.Print(ToJson(response), [&] {
    std::vector<Row> rows = {
        {"model", "recipe", "dataset", "pixels", "field", "validation RMSE", "made"}};
    for (const v1::Model& model : response.models()) {
      rows.push_back({PinnedName(model), model.training().recipe(), model.training().dataset(),
                      fmt::format("{}²", model.side()), fmt::format("{:.2f}°", model.field_deg()),
                      fmt::format("{:.5f}", model.validation_rmse()), FormatTime(model.created())});
    }
    PrintTable(rows);
  });
}

}  // namespace

void AddModelCommands(CLI::App& app, Invocation& invocation) {
  CLI::App* model = app.add_subcommand("model", "List and describe models")->require_subcommand(1);
  model->add_subcommand("list", "Every version of every model")->callback([&invocation] {
    List(invocation);
  });

  CLI::App* show = model->add_subcommand("show", "A model's settings and prior");
  const auto request = std::make_shared<v1::GetModelRequest>();
  AddOption(show, "model", "", "NAME or NAME:VERSION", [request](const std::string& text) {
    request->set_model(text);
  })->required();
  show->callback([request, &invocation] {
    invocation.Print(ToJson(invocation.server().Call(&Server::Stub::GetModel, *request).model()));
  });
}

}  // namespace ksztau::client
