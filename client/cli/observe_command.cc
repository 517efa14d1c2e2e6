#include "client/cli/arguments.h"
#include "client/cli/options.h"
#include "client/cli/submit.h"
#include "client/formats/text_table.h"

namespace ksztau::client {
namespace {

void ReadNoise(Text path, v1::ObserveSpec& spec) {
  for (const std::vector<double>& row : ReadPlainTable(path, 2)) {
    v1::NoiseSample& sample = *spec.add_noise();
    sample.set_ell(row[0]);
    sample.set_power(row[1]);
  }
}

}  // namespace

void AddObserveCommand(CLI::App& app, Invocation& invocation) {
  CLI::App* command = app.add_subcommand(
      "observe", "Add the primary CMB, a beam, noise and foregrounds to a dataset");
  command->footer(
      "Examples:\n"
      "  ksztau observe seen --dataset maps --experiment so\n"
      "  ksztau observe seen --dataset maps --noise residual.txt --beam 1.4");
  v1::ObserveSpec* spec = SubmitsJob(command, invocation)->mutable_observe();
  AddOption(command, "name", "", "The new dataset's name", [=](Text text) {
    spec->set_name(text);
  })->required();
  AddOption(command, "--dataset", "NAME", "The pristine maps", [=](Text text) {
    spec->set_dataset(text);
  })->required();
  AddOption(command, "--experiment", "so|s4|spt3g|hd",
            "Simons Observatory, CMB-S4, SPT-3G or CMB-HD",
            [=](Text text) { spec->set_experiment(text); });
  command
      ->add_option_function<std::string>(
          "--noise", [=](Text path) { ReadNoise(path, *spec); },
          "Instead, a table of ℓ and N_ℓ in µK² sr: noise and foregrounds after cleaning")
      ->type_name("FILE");
  AddOption(command, "--beam", "ARCMIN", "The FWHM; by default the experiment's",
            [=](Text text) { spec->set_beam_arcmin(ParseNumber<double>("--beam", text)); });
  AddOption(command, "--late-ksz", "F[:F]", "Each map's factor on that power; by default 0.5:1.5",
            [=](Text text) { *spec->mutable_late_ksz() = ParseRange("--late-ksz", text); });
  AddOption(command, "--foregrounds", "F[:F]",
            "The same for theirs, or the table's; by default 0.9:1.1",
            [=](Text text) { *spec->mutable_foregrounds() = ParseRange("--foregrounds", text); });
  AddOption(command, "--seed", "S", "By default one is drawn and recorded",
            [=](Text text) { spec->set_seed(ParseNumber<uint64_t>("--seed", text)); });
}

}  // namespace ksztau::client
