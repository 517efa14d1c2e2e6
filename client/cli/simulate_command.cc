#include "client/cli/arguments.h"
#include "client/cli/options.h"
#include "client/cli/submit.h"
#include "client/formats/text_table.h"

namespace ksztau::client {
namespace {

void SetCosmology(Text assignment, v1::Cosmology& cosmology) {
  const auto [key, value] = ParseAssignment("--cosmology", assignment);
  const auto* field = v1::Cosmology::descriptor()->FindFieldByName(key);
  if (field == nullptr) {
    Reject("--cosmology sets omega_m, omega_b, h, sigma8 or helium_fraction, not {:?}", key);
  }
  v1::Cosmology::GetReflection()->SetDouble(&cosmology, field, ParseNumber<double>(key, value));
}

void ReadPower(Text path, v1::SimulateSpec& spec) {
  for (const std::vector<double>& row : ReadPlainTable(path, 2)) {
    v1::PowerSample& sample = *spec.add_power();
    sample.set_k(row[0]);
    sample.set_power(row[1]);
  }
}

void ReadParameters(Text path, v1::SimulateSpec& spec) {
  for (const std::vector<double>& row :
       ReadNamedColumns(path, {"zbar", "alpha", "k0"}, {"b0", "seed"})) {
    v1::MapParameters& map = *spec.add_parameters();
    map.set_zbar(row[0]);
    map.set_alpha(row[1]);
    map.set_k0(row[2]);
  }
}

}  // namespace

void AddSimulateCommand(CLI::App& app, Invocation& invocation) {
  CLI::App* command = app.add_subcommand("simulate", "Make a dataset of kSZ maps with known τ");
  command->footer(
      "Examples:\n"
      "  ksztau simulate maps --preset quick --count 1000\n"
      "  ksztau simulate one --grid 1024x256x256 --count 1 --zbar 8 --alpha 0.5 --k0 1.05");
  v1::SimulateSpec* spec = SubmitsJob(command, invocation)->mutable_simulate();
  AddOption(command, "name", "", "The new dataset's name", [=](Text text) {
    spec->set_name(text);
  })->required();
  AddOption(command, "--preset", "quick|standard|full",
            "A grid of 128³, 256³ (the default) or 1024³ cells",
            [=](Text text) { spec->set_preset(text); });
  AddOption(command, "--count", "N", "How many maps; by default 1000",
            [=](Text text) { spec->set_count(ParseNumber<int64_t>("--count", text)); });
  AddOption(
      command, "--maps-per-box", "N", "How many maps share initial conditions; by default 1",
      [=](Text text) { spec->set_maps_per_box(ParseNumber<int64_t>("--maps-per-box", text)); });
  AddOption(command, "--seed", "S", "By default one is drawn and recorded",
            [=](Text text) { spec->set_seed(ParseNumber<uint64_t>("--seed", text)); });
  AddOption(command, "--grid", "N|LOSxNxN", "Cells, instead of the preset's",
            [=](Text text) { *spec->mutable_grid() = ParseGrid("--grid", text); });
  AddOption(command, "--box", "MPC_H", "The box's length along the line of sight; by default 2000",
            [=](Text text) { spec->set_box_mpc_h(ParseNumber<double>("--box", text)); });
  AddOption(command, "--zbar", "Z[:Z]", "The mean redshift of reionization; by default 7:9",
            [=](Text text) { *spec->mutable_zbar() = ParseRange("--zbar", text); });
  AddOption(command, "--alpha", "A[:A]", "The slope of zreion's bias; by default 0.1:0.9",
            [=](Text text) { *spec->mutable_alpha() = ParseRange("--alpha", text); });
  AddOption(command, "--k0", "K[:K]", "The scale of that bias, in h/Mpc; by default 0.1:2",
            [=](Text text) { *spec->mutable_k0() = ParseRange("--k0", text); });
  AddOption(command, "--b0", "B", "The amplitude of that bias; by default 1/1.686",
            [=](Text text) { spec->set_b0(ParseNumber<double>("--b0", text)); });
  AddOption(command, "--geometry", "sky|paper",
            "By default sky; paper leaks τ, and is only for comparisons",
            [=](Text text) { spec->set_geometry(ParseChoice<v1::Geometry>("--geometry", text)); });
  AddOption(command, "--redshift", "Z:Z", "The ends of the light cone; by default 6:15",
            [=](Text text) { *spec->mutable_redshift() = ParseRange("--redshift", text); });
  AddOption(command, "--tau-convention", "NAME",
            "mass_he3 (the default), mass, volume_he3 or volume", [=](Text text) {
              spec->set_tau_convention(ParseChoice<v1::TauConvention>("--tau-convention", text));
            });
  AddOption(command, "--cosmology", "KEY=VALUE",
            "omega_m, omega_b, h, sigma8 or helium_fraction; may be repeated",
            [=](Text text) { SetCosmology(text, *spec->mutable_cosmology()); })
      ->trigger_on_parse();
  command
      ->add_option_function<std::string>(
          "--power", [=](Text path) { ReadPower(path, *spec); },
          "A table of k in h/Mpc and the linear P(k) at z = 0 in (Mpc/h)³")
      ->type_name("FILE");
  command
      ->add_option_function<std::string>(
          "--parameters", [=](Text path) { ReadParameters(path, *spec); },
          "A table with the columns zbar, alpha and k0, and one row for each map")
      ->type_name("FILE");
}

}  // namespace ksztau::client
