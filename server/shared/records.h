#pragma once

// Messages are stored as JSON with the API's field names, in the database and in files alike.

#include <google/protobuf/message.h>
#include <google/protobuf/timestamp.pb.h>

#include <string>
#include <string_view>

namespace ksztau::server {

// On one line.
std::string ToRecord(const google::protobuf::Message& message);

void ParseRecord(std::string_view record, google::protobuf::Message& message);

// For a record that holds the fields of several messages.
void ParsePartOfRecord(std::string_view record, google::protobuf::Message& message);

template <typename Message>
Message FromRecord(std::string_view record) {
  Message message;
  ParseRecord(record, message);
  return message;
}

google::protobuf::Timestamp Now();

}  // namespace ksztau::server
