#include "client/cli/import_command.h"

#include <filesystem>

#include "client/cli/arguments.h"
#include "client/cli/interrupt.h"
#include "client/cli/map_arguments.h"
#include "client/cli/progress_bar.h"
#include "client/cli/results.h"
#include "client/formats/labels.h"
#include "proto/conventions.h"

namespace ksztau::client {
namespace {

struct Options {
  MapArguments maps;
  std::string labels;
  v1::ImportDatasetSpec spec;  // What the flags say.
};

// A file that is silent on it takes the flag's word.
template <typename Choice>
Choice Agreed(const char* flag, Choice given, Choice MapInfo::* stated,
              std::span<const NamedInfo> files) {
  const auto of = [&](const NamedInfo& file) {
    return file.info.*stated != 0 ? file.info.*stated : given;
  };
  const Choice agreed = given != 0 ? given : of(files[0]);
  for (const NamedInfo& file : files) {
    if (of(file) != agreed)
      Reject("{}: it does not agree with {}", file.name,
             given != 0 ? flag : fmt::format("{} on {}", files[0].name, flag));
  }
  return agreed;
}

v1::ImportDatasetSpec Describe(const Options& options, std::span<const NamedInfo> files) {
  v1::ImportDatasetSpec spec = options.spec;
  spec.set_side(files[0].info.height);
  spec.set_field_deg(DescribeSky(files[0].info, options.maps.sky).field_deg);
  for (const auto& [name, info] : files) {
    if (info.height != info.width)
      Reject("{}: its maps are {} × {} pixels, and must be square", name, info.height, info.width);
    const double field_deg = DescribeSky(info, options.maps.sky).field_deg;
    if (info.height != spec.side() ||
        (&info != &files[0].info && !SameField(field_deg, spec.field_deg()))) {
      Reject("{} has {}² pixels and {:.4g}°, but {} has {}² and {:.4g}°", name, info.height,
             field_deg, files[0].name, spec.side(), spec.field_deg());
    }
    spec.set_count(spec.count() + info.count);
  }
  spec.set_tau_convention(
      Agreed("--tau-convention", spec.tau_convention(), &MapInfo::tau_convention, files));
  spec.set_geometry(Agreed("--geometry", spec.geometry(), &MapInfo::geometry, files));
  // Quoting makes any name UTF-8. The rest of the path is the user's own affair.
  spec.set_source(
      fmt::format("{:.200?}{}", std::filesystem::path(files[0].name).filename().string(),
                  files.size() == 1 ? "" : fmt::format(" and {} more", files.size() - 1)));
  return spec;
}

void AddMaps(MapFile& file, const MapInfo& labelled, v1::Units units, int64_t first,
             v1::ImportDatasetRequest& request) {
  const int64_t count = std::min(MapsPerMessage(labelled), labelled.count - first);
  const std::vector<float> pixels = file.Read(first, count);
  const size_t map_pixels = pixels.size() / count;
  for (int64_t i = 0; i < count; ++i) {
    const std::span<const float> values(&pixels[i * map_pixels], map_pixels);
    // The server would refuse these too, but could not say in which file.
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
      Reject("map {} has NaN or infinite pixels", first + i);
    v1::LabelledMap& map = *request.add_maps();
    map.set_pixels(values.data(), values.size_bytes());
    map.set_units(units);
    map.set_tau(labelled.true_tau.at(first + i));
    if (!labelled.seeds.empty()) map.set_seed(labelled.seeds.at(first + i));
  }
}

void Import(Invocation& invocation, const Options& options) {
  std::vector<NamedInfo> files;
  files.reserve(options.maps.files.size());
  for (const std::string& name : options.maps.files)
    files.push_back({.name = name, .info = Inspect(name, options.maps.sky)});
  if (options.labels.empty()) {
    FindLabels(files);
  } else {
    ApplyLabels(ReadLabelTable(options.labels), files);
  }
  const v1::ImportDatasetSpec spec = Describe(options, files);

  OnInterrupt("Nothing was imported, unless `ksztau dataset list` shows it.");
  std::optional<ProgressBar> bar("import " + spec.name());
  auto current = files.begin();
  std::unique_ptr<MapFile> file;
  int64_t first = 0;
  int64_t sent = 0;
  const auto next = [&](v1::ImportDatasetRequest& request) {
    if (current == files.end()) return false;
    if (sent == 0) *request.mutable_spec() = spec;
    AboutFile(current->name, [&] {
      if (first == 0) file = OpenMapFile(current->name);
      AddMaps(*file, current->info, DescribeSky(current->info, options.maps.sky).units, first,
              request);
    });
    bar->Show(sent += request.maps_size(), spec.count(), "maps");
    first += request.maps_size();
    if (first == current->info.count) {
      ++current;
      first = 0;
    }
    return true;
  };
  const v1::Dataset dataset =
      invocation.server().Send(&Server::Stub::ImportDataset, next).dataset();
  bar.reset();
  invocation.Print(ToJson(dataset), [&] { PrintDataset(dataset); });
}

}  // namespace

void AddImportCommand(CLI::App& dataset, Invocation& invocation) {
  CLI::App* command = dataset.add_subcommand("import", "Make a dataset from your own maps");
  command->footer(
      "Examples:\n"
      "  ksztau dataset import theirs maps.h5 --units dT/T --field-deg 16.29\n"
      "  ksztau dataset import mine maps/*.fits --units uK --labels tau.csv");
  const auto options = std::make_shared<Options>();
  v1::ImportDatasetSpec* spec = &options->spec;
  AddOption(command, "name", "", "The new dataset's name", [=](Text text) {
    spec->set_name(text);
  })->required();
  AddMapArguments(command, &options->maps);
  command
      ->add_option("--labels", options->labels,
                   "A table with a column tau, and perhaps file, index and seed")
      ->type_name("FILE");
  AddOption(command, "--tau-convention", "NAME", "Of your τ: mass_he3, mass, volume_he3 or volume",
            [=](Text text) {
              spec->set_tau_convention(ParseChoice<v1::TauConvention>("--tau-convention", text));
            });
  AddOption(command, "--geometry", "sky|paper", "How the maps were projected, if you know",
            [=](Text text) { spec->set_geometry(ParseChoice<v1::Geometry>("--geometry", text)); });
  AddOption(command, "--like", "NAME",
            "A dataset that was simulated as these maps were, whose prior they take",
            [=](Text text) { spec->set_like(text); });
  command->callback([options, &invocation] { Import(invocation, *options); });
}

}  // namespace ksztau::client
