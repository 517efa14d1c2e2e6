// Gives libFuzzer's bytes to each parser that is written here. They may refuse them, but not crash.

#include <algorithm>

#include "client/error.h"
#include "client/formats/fits_maps.h"
#include "client/formats/labels.h"
#include "client/formats/npy_maps.h"
#include "client/formats/npz_maps.h"
#include "client/formats/space_file.h"
#include "core/io/safetensors.h"
#include "tests/support/temp_folder.h"

namespace ksztau::client {
namespace {

void ReadLastMap(const std::unique_ptr<MapFile>& file) { file->Read(file->info().count - 1, 1); }

void Label(const std::string& path) {
  std::vector<NamedInfo> files(2);
  files[0].name = "a";
  files[1].name = "b";
  for (NamedInfo& file : files) file.info.count = 1;
  ApplyLabels(ReadLabelTable(path), files);
}

// The mapping hides stray reads from ASan, so the views are checked against the file's size.
void ReadTensors(const std::string& path, size_t bytes) {
  const SafetensorsFile file(path);
  for (const auto& [name, array] : file.arrays()) {
    if (array.bytes.size() > bytes) std::abort();
  }
}

void MayRefuse(const auto& parse) {
  try {
    parse();
  } catch (const Error&) {           // NOLINT(bugprone-empty-catch)
  } catch (const UnreadableFile&) {  // NOLINT(bugprone-empty-catch)
  }
}

void Parse(const std::string& contents) {
  static const TempFolder kFolder;
  const std::string path = kFolder / "input";
  Spill(path, contents);
  MayRefuse([&] { ReadLastMap(OpenNpyMaps(path)); });
  MayRefuse([&] { ReadLastMap(OpenNpzMaps(path, "")); });
  if (contents.starts_with("SIMPLE")) MayRefuse([&] { ReadLastMap(OpenFitsMaps(path, "")); });
  MayRefuse([&] { Label(path); });
  MayRefuse([&] { ReadPlainTable(path, 2); });
  MayRefuse([&] { ReadNamedColumns(path, {"zbar", "k0"}, {"b0"}); });
  // UBSan stops in toml++ itself at some letters outside quotes. SpaceFile's tests cover those.
  if (std::ranges::all_of(contents, [](char c) { return c >= 0; }))
    MayRefuse([&] { ReadSpace(path); });
  MayRefuse([&] { ReadTensors(path, contents.size()); });
}

}  // namespace
}  // namespace ksztau::client

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  ksztau::client::Parse({data, size});
  return 0;
}
