#include "client/cli/arguments.h"
#include "client/cli/options.h"
#include "client/cli/submit.h"
#include "client/formats/space_file.h"

namespace ksztau::client {
namespace {

void AddTrainingOptions(CLI::App* command, v1::TrainSpec* spec) {
  AddOption(command, "name", "", "The model's name; one that exists gets a new version",
            [=](Text text) { spec->set_name(text); })
      ->required();
  AddOption(command, "--dataset", "NAME", "The maps to learn from", [=](Text text) {
    spec->set_dataset(text);
  })->required();
  AddOption(command, "--calibration", "NAME",
            "Further maps to fit the error bar on; by default the validation maps",
            [=](Text text) { spec->set_calibration(text); });
  AddOption(command, "--recipe", "NAME",
            "hybrid (the default): a small Swin transformer with summaries. spectrum: band powers "
            "alone. ridge: band powers, solved exactly, for few boxes. paper-posthoc and "
            "paper-online: the paper's pretrained Swin-T.",
            [=](Text text) { spec->set_recipe(text); });
  AddOption(command, "--set", "KEY=VALUE", "Change a setting of the recipe; may be repeated",
            [=](Text text) {
              const auto [key, value] = ParseAssignment("--set", text);
              (*spec->mutable_settings())[key] = value;
            })
      ->trigger_on_parse();
  AddOption(command, "--weights", "NAME|FILE",
            "Pretrained weights, from Hugging Face or a safetensors file; by default the recipe's",
            [=](Text text) { spec->mutable_weights()->set_source(text); });
  AddOption(command, "--seed", "S", "Of the split and the first weights; by default the dataset's",
            [=](Text text) { spec->set_seed(ParseNumber<uint64_t>("--seed", text)); });
}

}  // namespace

void AddTrainCommand(CLI::App& app, Invocation& invocation) {
  CLI::App* command = app.add_subcommand("train", "Train a model and fit its error bar");
  command->footer(
      "Examples:\n"
      "  ksztau train mine --dataset maps\n"
      "  ksztau train baseline --dataset maps --recipe spectrum --set epochs=200");
  AddTrainingOptions(command, SubmitsJob(command, invocation)->mutable_train());
}

void AddSweepCommand(CLI::App& app, Invocation& invocation) {
  CLI::App* command =
      app.add_subcommand("sweep", "Try many settings, and keep the best as a model");
  command->footer(
      "Examples:\n"
      "  ksztau sweep best --dataset maps --recipe paper-posthoc --trials 20 --prune-after 10\n"
      "  ksztau sweep best --dataset maps --trials 12 --space space.toml\n\n"
      "A space has lines such as:\n"
      "  lr = { log = [1e-4, 1e-2] }\n"
      "  head = { integer = [16, 256], count = 2 }\n"
      "  schedule = { choice = [\"plateau\", \"one_cycle\"] }");
  v1::SweepSpec* spec = SubmitsJob(command, invocation)->mutable_sweep();
  AddTrainingOptions(command, spec->mutable_training());
  AddOption(command, "--trials", "N", "How many settings to try", [=](Text text) {
    spec->set_trials(ParseNumber<int>("--trials", text));
  })->required();
  command
      ->add_option_function<std::string>(
          "--space",
          [=](Text path) {
            for (const v1::Axis& axis : ReadSpace(path)) *spec->add_space() = axis;
          },
          "The values to try, as TOML; by default the recipe's. --set fixes one.")
      ->type_name("FILE");
  AddOption(command, "--prune-after", "EPOCH", "Let only the best trials go on after this epoch",
            [=](Text text) { spec->set_prune_after(ParseNumber<int>("--prune-after", text)); });
  AddOption(command, "--keep", "SHARE", "Of the trials that go on; by default 0.5",
            [=](Text text) { spec->set_keep(ParseNumber<double>("--keep", text)); });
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
