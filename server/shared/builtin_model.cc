#include "server/shared/builtin_model.h"

#include "core/train/model.h"
#include "server/shared/specs.h"

namespace ksztau::server {
namespace {

constexpr const char* kName = "builtin";
// Goes up whenever the file is made again, so that a result says which one gave it.
constexpr int kVersion = 3;

const std::filesystem::path& InstalledFile() {
  static const std::filesystem::path kFile =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() /
      "share/ksztau/builtin.safetensors";
  return kFile;
}

}  // namespace

v1::Model DescribeBuiltinModel() {
  v1::Model model = ToApi(Model::LoadCard(InstalledFile()));
  model.set_name(kName);
  model.mutable_training()->set_name(kName);
  model.set_version(kVersion);
  model.set_imported(true);
  model.clear_created();
  return model;
}

std::filesystem::path FileOf(const v1::Model& model, const DataFolder& folder) {
  return IsBuiltin(model) ? InstalledFile() : folder.Model(model.job_id());
}

}  // namespace ksztau::server
