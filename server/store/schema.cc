#include "server/store/schema.h"

#include <SQLiteCpp/Transaction.h>
#include <fmt/format.h>

#include <array>
#include <stdexcept>

namespace ksztau::server {
namespace {

// Entry i takes the schema from version i to i + 1. A released entry never changes.
// Each `record` is the JSON of the API's message for that row.
constexpr std::array kMigrations = {R"sql(
CREATE TABLE jobs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  state TEXT NOT NULL,
  record TEXT NOT NULL
) STRICT;
CREATE INDEX jobs_by_state ON jobs (state);

CREATE TABLE tasks (
  job_id INTEGER NOT NULL REFERENCES jobs,
  number INTEGER NOT NULL,
  first_item INTEGER NOT NULL,
  items INTEGER NOT NULL,
  crashes INTEGER NOT NULL,
  accepted INTEGER NOT NULL,
  PRIMARY KEY (job_id, number)
) STRICT, WITHOUT ROWID;

CREATE TABLE epochs (
  job_id INTEGER NOT NULL REFERENCES jobs,
  epoch INTEGER NOT NULL,
  record TEXT NOT NULL,
  PRIMARY KEY (job_id, epoch)
) STRICT, WITHOUT ROWID;

CREATE TABLE datasets (
  job_id INTEGER PRIMARY KEY REFERENCES jobs,
  name TEXT NOT NULL UNIQUE,
  record TEXT NOT NULL
) STRICT;

CREATE TABLE models (
  job_id INTEGER PRIMARY KEY REFERENCES jobs,
  name TEXT NOT NULL,
  version INTEGER NOT NULL,
  record TEXT NOT NULL,
  UNIQUE (name, version)
) STRICT;
)sql",
                                    R"sql(
CREATE TABLE requests (
  request_id TEXT PRIMARY KEY,
  job_id INTEGER NOT NULL REFERENCES jobs,
  record TEXT NOT NULL
) STRICT;

CREATE TABLE aliases (
  alias TEXT PRIMARY KEY,
  job_id INTEGER NOT NULL REFERENCES models
) STRICT;
CREATE INDEX aliases_by_model ON aliases (job_id);

-- It outlasts the models, so that NAME:VERSION never comes to mean another.
CREATE TABLE last_versions (
  name TEXT PRIMARY KEY,
  version INTEGER NOT NULL
) STRICT;
INSERT INTO last_versions SELECT name, max(version) FROM models GROUP BY name;

CREATE TABLE leftovers (job_id INTEGER PRIMARY KEY) STRICT;
)sql",
                                    R"sql(
UPDATE jobs SET record = json_set(record, '$.executor', 'EXECUTOR_LOCAL')
WHERE record -> '$.spec.import_dataset' IS NULL AND record -> '$.spec.import_model' IS NULL;
)sql"};

}  // namespace

void PrepareDatabase(SQLite::Database& database) {
  // A rollback journal under one lasting lock is safe on a network file system; WAL is not.
  database.exec(
      "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON");
  SQLite::Transaction transaction(database, SQLite::TransactionBehavior::EXCLUSIVE);
  const size_t found = database.execAndGet("PRAGMA user_version").getUInt();
  if (found > kMigrations.size()) {
    throw std::runtime_error(
        fmt::format("{} has schema version {}, and this ksztau reads up to {}; upgrade it",
                    database.getFilename(), found, kMigrations.size()));
  }
  for (size_t version = found; version < kMigrations.size(); ++version) {
    database.exec(kMigrations.at(version));
    database.exec(fmt::format("PRAGMA user_version = {}", version + 1));
  }
  transaction.commit();
}

}  // namespace ksztau::server
