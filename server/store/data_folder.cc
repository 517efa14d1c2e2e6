#include "server/store/data_folder.h"

#include <fmt/format.h>

namespace ksztau::server {

using Path = DataFolder::Path;

int64_t DataFolder::FreeBytes() const {
  return static_cast<int64_t>(std::filesystem::space(root_).available);
}

Path DataFolder::Shard(int64_t job_id, int64_t task) const {
  return root_ / fmt::format("datasets/{}/shard-{:06}.safetensors", job_id, task);
}

std::vector<Path> DataFolder::Shards(int64_t job_id, int64_t count) const {
  std::vector<Path> paths(count);
  for (int64_t task = 0; task < count; ++task) paths[task] = Shard(job_id, task);
  return paths;
}

std::vector<Path> DataFolder::Shards(const v1::Dataset& dataset) const {
  return Shards(dataset.job_id(), dataset.shards());
}

Path DataFolder::Manifest(int64_t job_id) const {
  return Shard(job_id, 0).replace_filename("manifest.json");
}

Path DataFolder::Model(int64_t job_id) const {
  return root_ / fmt::format("models/{}/model.safetensors", job_id);
}

Path DataFolder::Evaluation(int64_t job_id) const {
  return root_ / fmt::format("evaluations/{}/evaluation.json", job_id);
}

Path DataFolder::Attempt(int64_t job_id, int64_t task) const {
  return Attempts() / fmt::format("{}-{}", job_id, task);
}

}  // namespace ksztau::server
