// ksztau-node works on a machine that cannot run the server: see docs/gpu.md.

#include <fmt/format.h>
#include <sysexits.h>

#include <CLI/CLI.hpp>
#include <regex>

#include "core/base/error.h"
#include "core/base/version.h"
#include "core/io/files.h"
#include "node/check.h"
#include "node/steps.h"

namespace ksztau::node {
namespace {

struct Options {
  std::string device = "cuda";  // The host is far slower here than in the server.
  std::string folder;
  double minutes = 8;
  int largest = 360;
  std::vector<int> sizes = {128, 256, 360, 512, 1024};

  DatasetSpec dataset;
  std::string preset{kDefaultPreset};
  std::optional<int> grid;
  std::string geometry = "sky";

  std::string recipe{kDefaultRecipe};
  std::vector<std::string> settings;
  std::string weights;
};

// CLI11 would read 010 as eight, and take a negative seed as a large one.
CLI::Option* AddWhole(CLI::App* command, const char* name, auto& value, const char* help) {
  return command->add_option(name, value, help)->check([](const std::string& text) {
    return std::regex_match(text, std::regex("0|[1-9][0-9]{0,18}"))
               ? ""
               : "must be a whole number, without a sign or leading zeros";
  });
}

CLI::App* AddStep(CLI::App& app, const char* name, const char* help, Options& options) {
  CLI::App* step = app.add_subcommand(name, help);
  step->add_option("folder", options.folder, "Holds the maps, the model and its metrics")
      ->required();
  return step;
}

void AddCommands(CLI::App& app, Options& options) {
  app.option_defaults()->always_capture_default();
  app.fallthrough()->require_subcommand(1);
  app.set_version_flag("--version", CodeVersion());
  app.add_option("--device", options.device, "auto, cpu or cuda:N");
  app.add_option("--minutes", options.minutes, "When simulate and train pause")
      ->envname("KSZTAU_MINUTES")
      ->check(CLI::Range(0.0, 1e6).description(""));
  AddWhole(app.add_subcommand("check", "Compare the device with the host"), "--largest",
           options.largest, "The most cells across");
  AddWhole(app.add_subcommand("bench", "Time the simulator and Swin-T"), "sizes", options.sizes,
           "Cells across");

  CLI::App* simulate = AddStep(app, "simulate", "Make maps over the default prior", options);
  AddWhole(simulate, "--seed", options.dataset.seed, "Of the maps and the model")->required();
  AddWhole(simulate, "--count", options.dataset.count, "How many maps");
  AddWhole(simulate, "--maps-per-box", options.dataset.maps_per_box,
           "How many share initial conditions");
  simulate->add_option("--preset", options.preset, "quick, standard or full");
  AddWhole(simulate, "--grid", options.grid, "Cells across, instead of the preset's");
  simulate->add_option("--geometry", options.geometry)->check(CLI::IsMember({"sky", "paper"}));

  CLI::App* train = AddStep(app, "train", "Train a model on the folder's maps", options);
  train->add_option("--recipe", options.recipe);
  train->add_option("--set", options.settings, "KEY=VALUE; may be repeated")
      ->allow_extra_args(false);
  train->add_option("--weights", options.weights, "The safetensors file for a pretrained recipe")
      ->check(CLI::ExistingFile);
  AddStep(app, "evaluate", "Score the folder's model on its test maps", options);
}

DatasetSpec DatasetOf(const Options& options) {
  DatasetSpec spec = options.dataset;
  spec.box.grid = PresetGrid(options.preset);
  if (options.grid) spec.box.grid.n_los = spec.box.grid.n_side = *options.grid;
  if (options.geometry == "paper") spec.box.geometry = Geometry::kPaper;
  return spec;
}

TrainingSpec TrainingOf(const Options& options) {
  TrainingSpec spec{.recipe_name = options.recipe};
  for (const std::string& assignment : options.settings) {
    const size_t equals = assignment.find('=');
    Require(equals != std::string::npos, "--set takes KEY=VALUE, not {:?}", assignment);
    spec.settings[assignment.substr(0, equals)] = assignment.substr(equals + 1);
  }
  if (!options.weights.empty()) {
    spec.settings.try_emplace("pretrained", "true");
    Require(spec.settings["pretrained"] != "false", "weights are given, but pretrained is false");
    spec.weights = options.weights;
    // Files of different weights mostly have the same name, and a bare node has no SHA-256.
    spec.weights_source = fmt::format("{:?} (checksum {:016x})", spec.weights.filename().string(),
                                      std::hash<std::string>()(ReadFile(spec.weights)));
  }
  return spec;
}

int Run(const std::string& command, const Options& options) {
  const Deadline deadline(options.minutes);
  const Workplace place{
      .folder = std::filesystem::absolute(options.folder.empty() ? "." : options.folder),
      .device = ChooseDevice(options.device, SurveyGpus),
      .deadline = deadline};
  bool finished = true;
  if (command == "check") return Check(place.device, options.largest) ? 0 : 1;
  if (command == "bench") Benchmark(place.device, options.sizes);
  if (command == "simulate") finished = SimulateStep(place, DatasetOf(options));
  if (command == "train") finished = TrainStep(place, TrainingOf(options));
  if (command == "evaluate") EvaluateStep(place);
  if (!finished) fmt::println(stderr, "Paused. The same command goes on from here.");
  return finished ? 0 : EX_TEMPFAIL;
}

}  // namespace
}  // namespace ksztau::node

// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char** argv) {
  // A batch system that ends the program must not take its last lines with it.
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  ksztau::node::Options options;
  CLI::App app("Checks a GPU, and simulates and trains on it, without a server.", "ksztau-node");
  try {
    ksztau::node::AddCommands(app, options);
    app.parse(argc, argv);
    return ksztau::node::Run(app.get_subcommands().front()->get_name(), options);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    fmt::println(stderr, "ksztau-node: {}", error.what());
    return dynamic_cast<const ksztau::InvalidInput*>(&error) != nullptr ? 2 : 1;
  }
}
