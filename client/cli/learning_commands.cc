#include "client/cli/arguments.h"
#include "client/cli/options.h"
#include "client/cli/submit.h"

namespace ksztau::client {

void AddTrainCommand(CLI::App& app, Invocation& invocation) {
  CLI::App* command = app.add_subcommand("train", "Train a model and fit its error bar");
  command->footer(
      "Examples:\n"
      "  ksztau train mine --dataset maps\n"
      "  ksztau train baseline --dataset maps --recipe spectrum --set epochs=200");
  v1::TrainSpec* spec = SubmitsJob(command, invocation)->mutable_train();
  AddOption(command, "name", "", "The model's name; one that exists gets a new version",
            [=](Text text) { spec->set_name(text); })
      ->required();
  AddOption(command, "--dataset", "NAME", "The maps to learn from", [=](Text text) {
    spec->set_dataset(text);
  })->required();
  AddOption(command, "--recipe", "hybrid|spectrum",
            "A Swin transformer with summaries (the default), or band powers alone",
            [=](Text text) { spec->set_recipe(text); });
  AddOption(command, "--set", "KEY=VALUE", "Change a setting of the recipe; may be repeated",
            [=](Text text) {
              const auto [key, value] = ParseAssignment("--set", text);
              (*spec->mutable_settings())[key] = value;
            })
      ->trigger_on_parse();
  AddOption(command, "--seed", "S", "Of the split and the first weights; by default the dataset's",
            [=](Text text) { spec->set_seed(ParseNumber<uint64_t>("--seed", text)); });
}

void AddEvaluateCommand(CLI::App& app, Invocation& invocation) {
  CLI::App* command = app.add_subcommand("evaluate", "Score a model on maps that it has not seen");
  command->footer("Examples:\n  ksztau evaluate mine\n  ksztau evaluate mine:2 --dataset fresh");
  v1::EvaluateSpec* spec = SubmitsJob(command, invocation)->mutable_evaluate();
  AddOption(command, "model", "", "NAME or NAME:VERSION", [=](Text text) {
    spec->set_model(text);
  })->required();
  AddOption(command, "--dataset", "NAME", "By default the model's own test split",
            [=](Text text) { spec->set_dataset(text); });
}

}  // namespace ksztau::client
