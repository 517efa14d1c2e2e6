#pragma once

#include <SQLiteCpp/Database.h>

namespace ksztau::server {

// Takes the database for this process alone, and brings it to the current schema. Refuses one from
// a later release, and leaves it untouched.
void PrepareDatabase(SQLite::Database& database);

}  // namespace ksztau::server
