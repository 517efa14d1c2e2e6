#include "server/store/store.h"

#include <SQLiteCpp/Transaction.h>
#include <fmt/format.h>
#include <google/protobuf/util/message_differencer.h>

#include "proto/conventions.h"
#include "server/shared/errors.h"
#include "server/store/query.h"
#include "server/store/schema.h"

namespace ksztau::server {
namespace {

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

Store::Store(const std::filesystem::path& path, v1::Model builtin) try
    : builtin_(std::move(builtin)),
      database_(path.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE) {
  PrepareDatabase(database_);
} catch (const SQLite::Exception& error) {
  throw std::runtime_error(fmt::format("cannot use {}: {}", path.string(), error.what()));
}

int64_t Store::InsertJob() {
  database_.exec("INSERT INTO jobs (state, record) VALUES ('', '')");
  return database_.getLastInsertRowid();
}

void Store::AddJob(v1::Job& job, std::span<const Task> tasks, const Request& request) {
  const std::scoped_lock lock(mutex_);
  SQLite::Transaction transaction(database_);
  job.set_id(InsertJob());
  SaveJob(job);
  for (const Task& task : tasks) SaveTask(job.id(), task);
  if (!request.id.empty()) {
    Query(database_, "INSERT INTO requests VALUES (?, ?, ?)", request.id, job.id(),
          ToRecord(request.spec))
        .exec();
  }
  transaction.commit();
}

std::optional<int64_t> Store::JobOf(const Request& request) {
  const std::scoped_lock lock(mutex_);
  SQLite::Statement query =
      Query(database_, "SELECT job_id, record FROM requests WHERE request_id = ?", request.id);
  if (!query.executeStep()) return std::nullopt;
  const int64_t id = query.getColumn(0);
  if (!google::protobuf::util::MessageDifferencer::Equals(
          request.spec, FromRecord<v1::JobSpec>(query.getColumn(1).getText()))) {
    throw AlreadyExists(
        fmt::format("job {} has the request id {:?}, but another spec", id, request.id));
  }
  return id;
}

int64_t Store::ReserveJobId() {
  const std::scoped_lock lock(mutex_);
  SQLite::Transaction transaction(database_);
  const int64_t id = InsertJob();
  Query(database_, "DELETE FROM jobs WHERE id = ?", id).exec();
  MarkLeftover(id);
  transaction.commit();
  return id;
}

void Store::AddImport(v1::Job& job) {
  const std::scoped_lock lock(mutex_);
  SQLite::Transaction transaction(database_);
  Query(database_, "INSERT INTO jobs VALUES (?, '', '')", job.id()).exec();
  FileResult(job);
  SaveJob(job);
  Query(database_, "DELETE FROM leftovers WHERE job_id = ?", job.id()).exec();
  transaction.commit();
}

void Store::MarkLeftover(int64_t job_id) {
  Query(database_, "INSERT INTO leftovers VALUES (?)", job_id).exec();
}

std::vector<int64_t> Store::Leftovers() {
  const std::scoped_lock lock(mutex_);
  std::vector<int64_t> ids;
  SQLite::Statement query = Query(database_, "SELECT job_id FROM leftovers");
  while (query.executeStep()) ids.push_back(query.getColumn(0));
  return ids;
}

void Store::ForgetLeftover(int64_t job_id) {
  const std::scoped_lock lock(mutex_);
  Query(database_, "DELETE FROM leftovers WHERE job_id = ?", job_id).exec();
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
  return database_.execAndGet("SELECT max(seq) FROM sqlite_sequence WHERE name = 'jobs'")
      .getInt64();
}

void Store::SaveJob(const v1::Job& job) {
  Query(database_, "UPDATE jobs SET state = ?, record = ? WHERE id = ?", ShortName(job.state()),
        ToRecord(job), job.id())
      .exec();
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

StoreCounts Store::Counts() {
  const std::scoped_lock lock(mutex_);
  const auto count = [&](const char* sql) { return database_.execAndGet(sql).getInt64(); };
  return {.queued_jobs = count("SELECT count(*) FROM jobs WHERE state = 'queued'"),
          .running_jobs = count("SELECT count(*) FROM jobs WHERE state = 'running'"),
          .datasets = count("SELECT count(*) FROM datasets"),
          .models = count("SELECT count(*) FROM models")};
}

}  // namespace ksztau::server
