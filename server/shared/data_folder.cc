#include "server/shared/data_folder.h"

#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/io/files.h"
#include "proto/connection.h"
#include "proto/conventions.h"
#include "server/shared/records.h"

namespace ksztau::server {

namespace {

namespace fs = std::filesystem;

constexpr const char* kDatasets = "datasets";
constexpr const char* kModels = "models";
constexpr const char* kEvaluations = "evaluations";
constexpr const char* kJobLogs = "job-logs";

}  // namespace

using Path = DataFolder::Path;

void DataFolder::Prepare() const {
  fs::create_directories(root_);
  if (fs::exists(Lock()) || fs::exists(Database())) return;
  for (const Path& path :
       {root_ / kDatasets, root_ / kModels, root_ / kEvaluations, root_ / kJobLogs, Attempts(),
        SlurmArrays(), Token(), PrivateKey(), Certificate(), ClientFile()}) {
    if (fs::exists(path)) {
      throw std::runtime_error(
          fmt::format("{} is not a ksztau data folder, and the server would change its {}; choose "
                      "another with --data",
                      root_.string(), path.filename().string()));
    }
  }
}

void DataFolder::RequireNoResultsAfter(int64_t last_job_id) const {
  for (const char* kind : {kDatasets, kModels, kEvaluations}) {
    std::error_code none_yet;
    for (const fs::directory_entry& result : fs::directory_iterator(root_ / kind, none_yet)) {
      int64_t id = 0;
      if (absl::SimpleAtoi(result.path().filename().string(), &id) && id > last_job_id) {
        throw std::runtime_error(
            fmt::format("{} has no record of {}; restore the database that belongs to this folder, "
                        "or move that result away",
                        Database().string(), result.path().string()));
      }
    }
  }
}

void DataFolder::WriteManifest(const v1::Dataset& dataset) const {
  constexpr int kVersion = 1;
  PublishContents(
      Manifest(dataset.job_id()),
      fmt::format("{{\"format_version\":{},\"dataset\":{}}}\n", kVersion, ToRecord(dataset)));
}

void DataFolder::RemoveResult(int64_t job_id) const {
  for (const Path& file : {Manifest(job_id), Model(job_id)}) fs::remove_all(file.parent_path());
}

Path DataFolder::JobLog(int64_t job_id) const {
  return root_ / kJobLogs / fmt::format("{}.log", job_id);
}

Path DataFolder::ClientFile() const { return root_ / kConnectionFileName; }

int64_t DataFolder::FreeBytes() const {
  return static_cast<int64_t>(std::filesystem::space(root_).available);
}

Path DataFolder::Shard(int64_t job_id, int64_t task) const {
  return root_ / kDatasets / fmt::format("{}/shard-{:06}.safetensors", job_id, task);
}

std::vector<Path> DataFolder::Shards(int64_t job_id, int64_t count) const {
  std::vector<Path> paths(count);
  for (int64_t task = 0; task < count; ++task) paths[task] = Shard(job_id, task);
  return paths;
}

std::vector<Path> DataFolder::Shards(const v1::Dataset& dataset) const {
  return Shards(dataset.has_parent_job_id() ? dataset.parent_job_id() : dataset.job_id(),
                dataset.shards());
}

Path DataFolder::Manifest(int64_t job_id) const {
  return Shard(job_id, 0).replace_filename("manifest.json");
}

Path DataFolder::Model(int64_t job_id) const {
  return root_ / kModels / fmt::format("{}/model.safetensors", job_id);
}

Path DataFolder::Checkpoint(int64_t job_id, int64_t run) const {
  return Model(job_id).replace_filename(fmt::format("checkpoint-{}.safetensors", run));
}

Path DataFolder::TokenCache(int64_t job_id, int64_t part) const {
  return Model(job_id).replace_filename(fmt::format("tokens-{}.safetensors", part));
}

Path DataFolder::Trial(int64_t job_id, int64_t task) const {
  return Model(job_id).replace_filename(fmt::format("trial-of-task-{}.json", task));
}

Path DataFolder::Weights(const std::string& sha256) const {
  Require(IsHex(sha256), "weights are named by the 64 lower-case hex digits of their SHA-256");
  return root_ / "weights" / (sha256 + ".safetensors");
}

Path DataFolder::Evaluation(int64_t job_id) const {
  return root_ / kEvaluations / fmt::format("{}/evaluation.json", job_id);
}

Path DataFolder::Attempt(int64_t job_id, int64_t task) const {
  return Attempts() / fmt::format("{}-{}", job_id, task);
}

SpareSpace::SpareSpace(const DataFolder& folder) : reserve_(folder.root() / "ksztau.reserve") {
  unlink(reserve_.c_str());
}

SpareSpace::~SpareSpace() {
  constexpr off_t kBytes = 1 << 20;
  const int file = open(reserve_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return;
  // On a disk that is still nearly full, a part is better than none.
  off_t bytes = kBytes;
  while (bytes > 0 && posix_fallocate(file, 0, bytes) != 0) bytes /= 2;
  close(file);
}

}  // namespace ksztau::server
