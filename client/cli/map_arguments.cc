#include "client/cli/map_arguments.h"

#include "client/cli/arguments.h"

namespace ksztau::client {

void AddMapArguments(CLI::App* command, MapArguments* arguments) {
  command
      ->add_option("files", arguments->files,
                   "HDF5, FITS, .npy or .npz; FILE:/PART chooses within one")
      ->type_name("")
      ->required();
  AddOption(command, "--units", "uK|K|dT/T", "For files that do not say", [=](Text text) {
    arguments->sky.units = ParseUnits(text);
    if (!arguments->sky.units) Reject("--units takes uK, K or dT/T, not {:?}", text);
  });
  AddOption(
      command, "--field-deg", "DEG", "The width of a map, for files that do not say",
      [=](Text text) { arguments->sky.field_deg = ParseNumber<double>("--field-deg", text); });
}

void AboutFile(const std::string& name, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.code() != ExitCode::kBadInput) throw;
    Reject("{}: {}", name, error.what());
  }
}

MapInfo Inspect(const std::string& name, const Sky& flags) {
  MapInfo info;
  AboutFile(name, [&] {
    info = OpenMapFile(name)->info();
    DescribeSky(info, flags);
  });
  if (!info.remark.empty()) fmt::println(stderr, "{}: {}.", name, info.remark);
  return info;
}

int64_t MapsPerMessage(const MapInfo& info) {
  constexpr int64_t kPixels = 1 << 19;
  return std::max<int64_t>(1, kPixels / info.height / info.width);
}

}  // namespace ksztau::client
