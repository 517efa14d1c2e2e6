#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "ksztau/v1/dataset.pb.h"
#include "ksztau/v1/model.pb.h"

namespace ksztau::server {

// Every path in the server's data folder. Results are filed under the id of the job that made
// them, so no name that a user chose becomes a path.
class DataFolder {
 public:
  using Path = std::filesystem::path;

  explicit DataFolder(const Path& root) : root_(std::filesystem::absolute(root)) {}

  const Path& root() const { return root_; }
  int64_t FreeBytes() const;

  // Makes the folder if need be. Throws if it is not ksztau's but holds a name that ksztau would
  // overwrite or delete.
  void Prepare() const;
  // Throws if results are filed under a later id than the database knows, since new jobs would
  // replace them.
  void RequireNoResultsAfter(int64_t last_job_id) const;

  // With this, a dataset's folder can be understood without the database.
  void WriteManifest(const v1::Dataset& dataset) const;
  // Deletes the dataset or the model that is filed under this id.
  void RemoveResult(int64_t job_id) const;

  Path Lock() const { return root_ / "ksztau.lock"; }
  Path Database() const { return root_ / "ksztau.db"; }
  Path ClientFile() const;
  Path Token() const { return root_ / "token"; }
  Path PrivateKey() const { return root_ / "server.key"; }
  Path Certificate() const { return root_ / "server.crt"; }

  Path Shard(int64_t job_id, int64_t task) const;
  std::vector<Path> Shards(int64_t job_id, int64_t count) const;
  std::vector<Path> Shards(const v1::Dataset& dataset) const;
  Path Manifest(int64_t job_id) const;
  Path Model(int64_t job_id) const;
  // These three are beside the model. The first two go when it is made.
  Path Checkpoint(int64_t job_id, int64_t run) const;
  Path TokenCache(int64_t job_id, int64_t part) const;
  Path Trial(int64_t job_id, int64_t task) const;
  Path Evaluation(int64_t job_id) const;
  Path Weights(const std::string& sha256) const;
  Path JobLog(int64_t job_id) const;

  // Scratch space of running tasks and uploads. Nothing in it outlasts the server.
  Path Attempts() const { return root_ / "attempts"; }
  Path Attempt(int64_t job_id, int64_t task) const;
  // The same for tasks under Slurm, which do outlast it.
  Path SlurmArrays() const { return root_ / "slurm"; }

 private:
  Path root_;
};

// While this lives, the space of the folder's reserve file is free. On a full disk, that lets the
// server start, record a job's end, and delete.
class SpareSpace {
 public:
  explicit SpareSpace(const DataFolder& folder);
  SpareSpace(const SpareSpace&) = delete;
  SpareSpace& operator=(const SpareSpace&) = delete;
  ~SpareSpace();

 private:
  std::filesystem::path reserve_;
};

// The exit status of a worker that cannot even report why it failed.
inline constexpr int kWorkerCannotWrite = 74;

// The files of one attempt at a task.
struct AttemptFolder {
  std::filesystem::path root;

  std::filesystem::path Assignment() const { return root / "assignment.json"; }
  std::filesystem::path Reports() const { return root / "reports.jsonl"; }
  std::filesystem::path Log() const { return root / "log.txt"; }
  std::filesystem::path Output() const { return root / "output"; }
};

}  // namespace ksztau::server
