#pragma once

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/VariadicBind.h>

#include <optional>
#include <string>
#include <vector>

#include "server/shared/records.h"

namespace ksztau::server {

template <typename... Values>
SQLite::Statement Query(SQLite::Database& database, const std::string& sql,
                        const Values&... values) {
  SQLite::Statement statement(database, sql);
  if constexpr (sizeof...(values) > 0) SQLite::bind(statement, values...);
  return statement;
}

// These three read the first column.

template <typename Message>
std::vector<Message> Records(SQLite::Statement query) {
  std::vector<Message> messages;
  while (query.executeStep()) messages.push_back(FromRecord<Message>(query.getColumn(0).getText()));
  return messages;
}

inline std::optional<std::string> FirstText(SQLite::Statement query) {
  if (!query.executeStep()) return std::nullopt;
  return query.getColumn(0).getString();
}

template <typename Message>
std::optional<Message> FirstRecord(SQLite::Statement query) {
  const std::optional<std::string> record = FirstText(std::move(query));
  if (!record) return std::nullopt;
  return FromRecord<Message>(*record);
}

}  // namespace ksztau::server
