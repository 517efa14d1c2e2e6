// The part of Store that keeps datasets, models and aliases.

#include <SQLiteCpp/Transaction.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include "core/base/error.h"
#include "proto/conventions.h"
#include "server/shared/builtin_model.h"
#include "server/shared/errors.h"
#include "server/store/query.h"
#include "server/store/store.h"

namespace ksztau::server {
namespace {

constexpr const char* kDefaultAlias = "default";
constexpr const char* kUnfinished = "state IN ('queued', 'running')";
constexpr const char* kCanStillRun = "state IN ('queued', 'running', 'failed')";

// The id of a job in one of `states` whose spec has `value` at one of `paths`.
std::optional<std::string> JobWith(SQLite::Database& database, const char* states,
                                   std::initializer_list<const char*> paths,
                                   const std::string& value) {
  return FirstText(
      Query(database,
            fmt::format("SELECT id FROM jobs WHERE {} AND ? IN (record ->> '$.spec.{}')", states,
                        fmt::join(paths, "', record ->> '$.spec.")),
            value));
}

std::optional<std::string> JobMaking(SQLite::Database& database, const std::string& dataset) {
  return JobWith(database, kUnfinished, {"simulate.name", "observe.name"}, dataset);
}

void RequireNoJobNeeds(SQLite::Database& database, std::initializer_list<const char*> paths,
                       const std::string& name) {
  if (const auto job = JobWith(database, kCanStillRun, paths, name)) {
    throw WrongState(fmt::format("job {} needs {}; let it succeed, or cancel it", *job, name));
  }
}

std::string SelectModels(std::string_view which) {
  return fmt::format(
      "SELECT json_set(record, '$.aliases', json((SELECT json_group_array(alias ORDER BY alias) "
      "FROM aliases WHERE job_id = models.job_id))) FROM models WHERE {}",
      which);
}

std::optional<v1::Model> Aliased(SQLite::Database& database, const std::string& alias) {
  return FirstRecord<v1::Model>(Query(
      database, SelectModels("job_id = (SELECT job_id FROM aliases WHERE alias = ?)"), alias));
}

std::optional<std::string> OnlyModelName(SQLite::Database& database) {
  SQLite::Statement query =
      Query(database, "SELECT DISTINCT name FROM models ORDER BY name LIMIT 5");
  std::vector<std::string> names;
  while (query.executeStep()) names.push_back(query.getColumn(0).getString());
  if (names.empty()) return {};
  Require(names.size() == 1, "the server has several models, such as {}; name one with --model",
          fmt::join(names, ", "));
  return names.front();
}

bool IsModelsName(SQLite::Database& database, const std::string& name) {
  return FirstText(Query(database, "SELECT 1 FROM models WHERE name = ?", name)).has_value();
}

v1::Dataset FindDataset(SQLite::Database& database, const std::string& name) {
  auto dataset =
      FirstRecord<v1::Dataset>(Query(database, "SELECT record FROM datasets WHERE name = ?", name));
  if (dataset) return *std::move(dataset);
  if (const auto job = JobMaking(database, name)) {
    throw WrongState(
        fmt::format("dataset {:?} is not ready: job {} is still making it", name, *job));
  }
  throw NotFound(fmt::format("there is no dataset {:?}", name));
}

}  // namespace

v1::Model Store::FindModel(const std::string& reference) {
  if (auto model = Aliased(database_, reference.empty() ? kDefaultAlias : reference))
    return *std::move(model);
  const std::string wanted =
      reference.empty() ? OnlyModelName(database_).value_or(builtin_.name()) : reference;
  const std::string name = wanted.substr(0, wanted.find(':'));
  auto model = FirstRecord<v1::Model>(
      Query(database_,
            SelectModels("name = ? AND ? IN (name, name || ':' || version) ORDER BY version DESC"),
            name, wanted));
  if (model) return *std::move(model);
  if ((wanted == builtin_.name() || wanted == PinnedName(builtin_)) &&
      !IsModelsName(database_, name))
    return builtin_;
  throw NotFound(fmt::format("there is no model {:?}", wanted));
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
    SQLite::Statement next = Query(database_,
                                   "INSERT INTO last_versions VALUES (?, 1) ON CONFLICT DO UPDATE "
                                   "SET version = version + 1 RETURNING version",
                                   model.name());
    next.executeStep();
    model.set_version(next.getColumn(0).getInt());
    Query(database_, "INSERT INTO models VALUES (?, ?, ?, ?)", job.id(), model.name(),
          model.version(), ToRecord(model))
        .exec();
    ForgetFoundModels();
  }
}

v1::Dataset Store::GetDataset(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  return FindDataset(database_, name);
}

void Store::RequireNewDatasetName(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  if (FirstText(Query(database_, "SELECT 1 FROM datasets WHERE name = ?", name))) {
    throw AlreadyExists(fmt::format("dataset {:?} already exists; choose another name", name));
  }
  if (const auto job = JobMaking(database_, name)) {
    throw AlreadyExists(fmt::format("job {} is already making dataset {:?}", *job, name));
  }
}

std::vector<v1::Dataset> Store::ListDatasets(int limit, const std::string& after) {
  const std::scoped_lock lock(mutex_);
  return Records<v1::Dataset>(Query(
      database_, "SELECT record FROM datasets WHERE name > ? ORDER BY name LIMIT ?", after, limit));
}

v1::Dataset Store::DeleteDataset(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  SQLite::Transaction transaction(database_);
  v1::Dataset dataset = FindDataset(database_, name);
  RequireNoJobNeeds(database_,
                    {"observe.dataset", "train.dataset", "train.calibration",
                     "sweep.training.dataset", "sweep.training.calibration", "evaluate.dataset"},
                    name);
  if (const auto observed = FirstText(
          Query(database_, "SELECT name FROM datasets WHERE record ->> '$.observation.dataset' = ?",
                name))) {
    throw WrongState(fmt::format("dataset {} observes {}; delete it first", *observed, name));
  }
  if (const auto model =
          FirstText(Query(database_,
                          "SELECT name || ':' || version FROM models WHERE record ->> "
                          "'$.training.dataset' = ? AND record ->> '$.imported' IS NULL",
                          name))) {
    throw WrongState(
        fmt::format("model {} was trained on {}; delete the model first", *model, name));
  }
  Query(database_, "DELETE FROM datasets WHERE name = ?", name).exec();
  MarkLeftover(dataset.job_id());
  transaction.commit();
  return dataset;
}

void Store::ForgetFoundModels() {
  const std::scoped_lock lock(found_mutex_);
  found_models_.clear();
}

v1::Model Store::GetModel(const std::string& reference) {
  {
    const std::scoped_lock lock(found_mutex_);
    if (const auto found = found_models_.find(reference); found != found_models_.end())
      return found->second;
  }
  const std::scoped_lock lock(mutex_);
  v1::Model model = FindModel(reference);
  const std::scoped_lock found_lock(found_mutex_);
  found_models_[reference] = model;
  return model;
}

void Store::RequireNotAlias(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  if (const auto model = Aliased(database_, name)) {
    throw AlreadyExists(
        fmt::format("{} is an alias of {}; choose another name", name, PinnedName(*model)));
  }
}

std::vector<v1::Model> Store::ListModels(int limit, const std::string& after) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(after, ':');
  int version = 0;
  Require(after.empty() || absl::SimpleAtoi(parts.second, &version), "{:?} is no page token",
          after);
  const std::scoped_lock lock(mutex_);
  return Records<v1::Model>(
      Query(database_, SelectModels("(name, version) > (?, ?) ORDER BY name, version LIMIT ?"),
            parts.first, version, limit));
}

v1::Model Store::SetAlias(const std::string& alias, const std::string& reference) {
  const std::scoped_lock lock(mutex_);
  if (IsModelsName(database_, alias) ||
      JobWith(database_, kUnfinished, {"train.name", "sweep.training.name"}, alias)) {
    throw AlreadyExists(fmt::format("{} is a model's name, so it cannot be an alias", alias));
  }
  const v1::Model model = FindModel(reference);
  Require(!IsBuiltin(model),
          "an alias cannot point to the built-in model, which changes with ksztau; export it, and "
          "import it under a name of your own");
  Query(database_, "REPLACE INTO aliases VALUES (?, ?)", alias, model.job_id()).exec();
  ForgetFoundModels();
  return FindModel(alias);
}

v1::Model Store::RemoveAlias(const std::string& alias) {
  const std::scoped_lock lock(mutex_);
  const std::optional<v1::Model> model = Aliased(database_, alias);
  if (!model) throw NotFound(fmt::format("there is no alias {:?}", alias));
  Query(database_, "DELETE FROM aliases WHERE alias = ?", alias).exec();
  ForgetFoundModels();
  return FindModel(PinnedName(*model));
}

v1::Model Store::DeleteModel(const std::string& reference) {
  Require(!reference.empty(), "name the model to delete");
  const std::scoped_lock lock(mutex_);
  SQLite::Transaction transaction(database_);
  v1::Model model = FindModel(reference);
  Require(!IsBuiltin(model), "the built-in model cannot be deleted");
  const std::string pinned = PinnedName(model);
  Require(reference != model.name() ||
              FirstText(
                  Query(database_, "SELECT count(*) FROM models WHERE name = ?", reference)) == "1",
          "model {} has several versions; name one, such as {}", reference, pinned);
  if (!model.aliases().empty()) {
    throw WrongState(fmt::format("the alias {} points to {}; move or remove it first",
                                 model.aliases(0), pinned));
  }
  RequireNoJobNeeds(database_, {"evaluate.model"}, pinned);
  Query(database_, "DELETE FROM models WHERE job_id = ?", model.job_id()).exec();
  MarkLeftover(model.job_id());
  ForgetFoundModels();
  transaction.commit();
  return model;
}

}  // namespace ksztau::server
