#include "server/store/store.h"

#include <SQLiteCpp/Transaction.h>
#include <SQLiteCpp/VariadicBind.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/error.h"
#include "proto/conventions.h"
#include "server/errors.h"
#include "server/store/records.h"
#include "server/store/schema.h"

namespace ksztau::server {
namespace {

template <typename... Values>
SQLite::Statement Query(SQLite::Database& database, const char* sql, const Values&... values) {
  SQLite::Statement statement(database, sql);
  if constexpr (sizeof...(values) > 0) SQLite::bind(statement, values...);
  return statement;
}

template <typename Message>
std::vector<Message> Records(SQLite::Statement query) {
  std::vector<Message> messages;
  while (query.executeStep()) messages.push_back(FromRecord<Message>(query.getColumn(0).getText()));
  return messages;
}

template <typename Message>
std::optional<Message> FirstRecord(SQLite::Statement query) {
  if (!query.executeStep()) return std::nullopt;
  return FromRecord<Message>(query.getColumn(0).getText());
}

// The life of a job: queued, perhaps running, then one final state. Only a running job succeeds.
// A failed one may still be queued again, or cancelled.
void RequireTransition(const v1::Job& job, v1::JobState to) {
  const bool allowed =
      job.state() == v1::JOB_STATE_FAILED
          ? to == v1::JOB_STATE_QUEUED || to == v1::JOB_STATE_CANCELLED
          : !IsFinal(job.state()) && to != v1::JOB_STATE_QUEUED &&
                (to != v1::JOB_STATE_SUCCEEDED || job.state() == v1::JOB_STATE_RUNNING);
  if (!allowed) {
    throw WrongState(fmt::format("job {} cannot be marked {}: its state is {}", job.id(),
                                 ShortName(to), ShortName(job.state())));
  }
}

}  // namespace

Store::Store(const std::filesystem::path& path) try
    : database_(path.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE) {
  PrepareDatabase(database_);
} catch (const SQLite::Exception& error) {
  throw std::runtime_error(fmt::format("cannot use {}: {}", path.string(), error.what()));
}

void Store::AddJob(v1::Job& job, std::span<const Task> tasks) {
  const std::scoped_lock lock(mutex_);
  SQLite::Transaction transaction(database_);
  database_.exec("INSERT INTO jobs (state, record) VALUES ('', '')");
  job.set_id(database_.getLastInsertRowid());
  SaveJob(job);
  for (const Task& task : tasks) SaveTask(job.id(), task);
  transaction.commit();
}

void Store::UpdateJob(v1::Job& job) {
  const std::scoped_lock lock(mutex_);
  SQLite::Transaction transaction(database_);
  RequireTransition(FindJob(job.id()), job.state());
  FileResult(job);
  SaveJob(job);
  transaction.commit();
}

v1::Job Store::RequeueJob(int64_t id) {
  const std::scoped_lock lock(mutex_);
  SQLite::Transaction transaction(database_);
  v1::Job job = FindJob(id);
  RequireTransition(job, v1::JOB_STATE_QUEUED);
  job.set_state(v1::JOB_STATE_QUEUED);
  job.clear_error();
  job.clear_finished();
  SaveJob(job);
  Query(database_, "UPDATE tasks SET crashes = 0 WHERE job_id = ?", id).exec();
  transaction.commit();
  return job;
}

int64_t Store::LastJobId() {
  const std::scoped_lock lock(mutex_);
  return database_.execAndGet("SELECT max(id) FROM jobs").getInt64();
}

void Store::SaveJob(const v1::Job& job) {
  Query(database_, "UPDATE jobs SET state = ?, record = ? WHERE id = ?", ShortName(job.state()),
        ToRecord(job), job.id())
      .exec();
}

void Store::FileResult(v1::Job& job) {
  if (job.result().has_dataset()) {
    const v1::Dataset& dataset = job.result().dataset();
    Query(database_, "INSERT INTO datasets VALUES (?, ?, ?)", job.id(), dataset.name(),
          ToRecord(dataset))
        .exec();
  } else if (job.result().has_model() || job.result().has_sweep()) {
    v1::JobResult& result = *job.mutable_result();
    v1::Model& model =
        *(result.has_sweep() ? result.mutable_sweep()->mutable_model() : result.mutable_model());
    SQLite::Statement latest =
        Query(database_, "SELECT max(version) FROM models WHERE name = ?", model.name());
    latest.executeStep();
    model.set_version(latest.getColumn(0).getInt() + 1);
    Query(database_, "INSERT INTO models VALUES (?, ?, ?, ?)", job.id(), model.name(),
          model.version(), ToRecord(model))
        .exec();
  }
}

v1::Job Store::FindJob(int64_t id) {
  auto job = FirstRecord<v1::Job>(Query(database_, "SELECT record FROM jobs WHERE id = ?", id));
  if (!job) throw NotFound(fmt::format("there is no job {}", id));
  return *std::move(job);
}

v1::Job Store::GetJob(int64_t id) {
  const std::scoped_lock lock(mutex_);
  return FindJob(id);
}

std::vector<v1::Job> Store::ListJobs(int limit, int64_t before_id) {
  const std::scoped_lock lock(mutex_);
  return Records<v1::Job>(Query(database_,
                                "SELECT record FROM jobs WHERE id < ? ORDER BY id DESC LIMIT ?",
                                before_id, limit));
}

std::vector<v1::Job> Store::UnfinishedJobs() {
  const std::scoped_lock lock(mutex_);
  return Records<v1::Job>(
      Query(database_, "SELECT record FROM jobs WHERE state IN ('queued', 'running')"));
}

std::vector<Task> Store::Tasks(int64_t job_id) {
  const std::scoped_lock lock(mutex_);
  SQLite::Statement query = Query(database_,
                                  "SELECT number, first_item, items, crashes, accepted FROM tasks "
                                  "WHERE job_id = ? ORDER BY number",
                                  job_id);
  std::vector<Task> tasks;
  while (query.executeStep()) {
    tasks.push_back({.number = query.getColumn(0),
                     .first_item = query.getColumn(1),
                     .items = query.getColumn(2),
                     .crashes = query.getColumn(3),
                     .accepted = query.getColumn(4).getInt() != 0});
  }
  return tasks;
}

void Store::UpdateTask(int64_t job_id, const Task& task) {
  const std::scoped_lock lock(mutex_);
  SaveTask(job_id, task);
}

void Store::SaveTask(int64_t job_id, const Task& task) {
  Query(database_, "REPLACE INTO tasks VALUES (?, ?, ?, ?, ?, ?)", job_id, task.number,
        task.first_item, task.items, task.crashes, task.accepted)
      .exec();
}

void Store::AddEpochs(int64_t job_id, std::span<const v1::Epoch> epochs) {
  const std::scoped_lock lock(mutex_);
  SQLite::Transaction transaction(database_);
  for (const v1::Epoch& epoch : epochs) {
    Query(database_, "REPLACE INTO epochs VALUES (?, ?, ?)", job_id, epoch.epoch(), ToRecord(epoch))
        .exec();
  }
  transaction.commit();
}

std::vector<v1::Epoch> Store::Curve(int64_t job_id) {
  const std::scoped_lock lock(mutex_);
  return Records<v1::Epoch>(
      Query(database_, "SELECT record FROM epochs WHERE job_id = ? ORDER BY epoch", job_id));
}

std::optional<int64_t> Store::JobMaking(const std::string& dataset) {
  SQLite::Statement query = Query(database_,
                                  "SELECT id FROM jobs WHERE state IN ('queued', 'running') AND "
                                  "record ->> '$.spec.simulate.name' = ?",
                                  dataset);
  if (!query.executeStep()) return std::nullopt;
  return query.getColumn(0).getInt64();
}

v1::Dataset Store::GetDataset(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  auto dataset = FirstRecord<v1::Dataset>(
      Query(database_, "SELECT record FROM datasets WHERE name = ?", name));
  if (dataset) return *std::move(dataset);
  if (const std::optional<int64_t> job = JobMaking(name)) {
    throw WrongState(
        fmt::format("dataset {:?} is not ready: job {} is still making it", name, *job));
  }
  throw NotFound(fmt::format("there is no dataset {:?}", name));
}

void Store::RequireNewDatasetName(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  if (Query(database_, "SELECT 1 FROM datasets WHERE name = ?", name).executeStep()) {
    throw AlreadyExists(fmt::format("dataset {:?} already exists; choose another name", name));
  }
  if (const std::optional<int64_t> job = JobMaking(name)) {
    throw AlreadyExists(fmt::format("job {} is already making dataset {:?}", *job, name));
  }
}

std::vector<v1::Dataset> Store::ListDatasets() {
  const std::scoped_lock lock(mutex_);
  return Records<v1::Dataset>(Query(database_, "SELECT record FROM datasets ORDER BY name"));
}

std::string Store::OnlyModelName() {
  SQLite::Statement query =
      Query(database_, "SELECT DISTINCT name FROM models ORDER BY name LIMIT 5");
  std::vector<std::string> names;
  while (query.executeStep()) names.push_back(query.getColumn(0).getString());
  if (names.empty()) throw NotFound("the server has no model yet; train one");
  Require(names.size() == 1, "the server has several models, such as {}; name one with --model",
          fmt::join(names, ", "));
  return names.front();
}

v1::Model Store::GetModel(const std::string& reference) {
  const std::scoped_lock lock(mutex_);
  const std::string wanted = reference.empty() ? OnlyModelName() : reference;
  auto model = FirstRecord<v1::Model>(
      Query(database_,
            "SELECT record FROM models WHERE name = ? AND ? IN (name, name || ':' || version) "
            "ORDER BY version DESC",
            wanted.substr(0, wanted.find(':')), wanted));
  if (!model) throw NotFound(fmt::format("there is no model {:?}", wanted));
  return *std::move(model);
}

std::vector<v1::Model> Store::ListModels() {
  const std::scoped_lock lock(mutex_);
  return Records<v1::Model>(Query(database_, "SELECT record FROM models ORDER BY name, version"));
}

StoreCounts Store::Counts() {
  const std::scoped_lock lock(mutex_);
  const auto count = [&](const char* sql) { return database_.execAndGet(sql).getInt64(); };
  return {.queued_jobs = count("SELECT count(*) FROM jobs WHERE state = 'queued'"),
          .running_jobs = count("SELECT count(*) FROM jobs WHERE state = 'running'"),
          .datasets = count("SELECT count(*) FROM datasets"),
          .models = count("SELECT count(*) FROM models")};
}

}  // namespace ksztau::server
