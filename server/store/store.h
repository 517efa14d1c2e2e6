#pragma once

#include <SQLiteCpp/Database.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ksztau/v1/job.pb.h"

namespace ksztau::server {

// A part of a job that one worker does alone. Items are what the job's progress counts.
struct Task {
  int64_t number = 0;
  int64_t first_item = 0;
  int64_t items = 0;
  int crashes = 0;
  bool accepted = false;  // Its output is checked and in place.
};

// A submission as the client sent it. The id may be empty.
struct Request {
  std::string id;
  v1::JobSpec spec;
};

struct StoreCounts {
  int64_t queued_jobs;
  int64_t running_jobs;
  int64_t datasets;
  int64_t models;
};

// The database. Each call is one transaction that is on disk when it returns. Getters throw
// NotFound. Thread-safe.
class Store {
 public:
  static constexpr int kAll = -1;

  // GetModel gives `builtin` for its name, unless a user's model or alias has that, and for no name
  // while there is no other model. It is not listed or counted.
  explicit Store(const std::filesystem::path& path, v1::Model builtin = {});

  // Gives the job its id.
  void AddJob(v1::Job& job, std::span<const Task> tasks, const Request& request = {});
  // The job that it has already made. Throws AlreadyExists if its id came with another spec.
  std::optional<int64_t> JobOf(const Request& request);
  // A result in the job is filed with it, and a model gets its version here. Throws WrongState for
  // a change of state that the life of a job does not allow.
  void UpdateJob(v1::Job& job);
  // Queues a failed job again, with its accepted tasks and no crashes counted.
  v1::Job RequeueJob(int64_t id);
  int64_t LastJobId();
  v1::Job GetJob(int64_t id);
  // Newest first.
  std::vector<v1::Job> ListJobs(int limit, int64_t before_id);
  std::vector<v1::Job> UnfinishedJobs();

  std::vector<Task> Tasks(int64_t job_id);
  void UpdateTask(int64_t job_id, const Task& task);

  // An epoch that is run again replaces its earlier record.
  void AddEpochs(int64_t job_id, std::span<const v1::Epoch> epochs);
  std::vector<v1::Epoch> Curve(int64_t job_id);

  // Throws WrongState if a job is still making it.
  v1::Dataset GetDataset(const std::string& name);
  // Throws AlreadyExists if there is such a dataset, or a job is making one.
  void RequireNewDatasetName(const std::string& name);
  // In both lists, `after` is the last name or NAME:VERSION of the page before.
  std::vector<v1::Dataset> ListDatasets(int limit = kAll, const std::string& after = "");

  // As in the API's GetModelRequest. Asked again, it does not wait for other calls' writes.
  v1::Model GetModel(const std::string& reference);
  std::vector<v1::Model> ListModels(int limit = kAll, const std::string& after = "");
  // Throws AlreadyExists, since an alias would hide a model of its name.
  void RequireNotAlias(const std::string& name);
  v1::Model SetAlias(const std::string& alias, const std::string& reference);
  v1::Model RemoveAlias(const std::string& alias);

  // A leftover is a job's id under which there may be files that nothing owns. An import is one
  // from ReserveJobId until AddImport, which takes a job that has succeeded.
  int64_t ReserveJobId();
  void AddImport(v1::Job& job);
  // These two make a leftover, or throw WrongState with what depends on it.
  v1::Dataset DeleteDataset(const std::string& name);
  v1::Model DeleteModel(const std::string& reference);
  std::vector<int64_t> Leftovers();
  void ForgetLeftover(int64_t job_id);

  StoreCounts Counts();

 private:
  v1::Job FindJob(int64_t id);
  v1::Model FindModel(const std::string& reference);
  void SaveJob(const v1::Job& job);
  void SaveTask(int64_t job_id, const Task& task);
  void FileResult(v1::Job& job);
  int64_t InsertJob();
  void MarkLeftover(int64_t job_id);
  void ForgetFoundModels();

  v1::Model builtin_;
  std::mutex mutex_;
  SQLite::Database database_;
  std::mutex found_mutex_;  // Taken after mutex_, which any change of the map needs too.
  std::map<std::string, v1::Model> found_models_;
};

}  // namespace ksztau::server
