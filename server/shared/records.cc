#include "server/shared/records.h"

#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/time_util.h>

#include <chrono>
#include <stdexcept>

namespace ksztau::server {

namespace {

namespace util = google::protobuf::util;

void Parse(std::string_view record, google::protobuf::Message& message,
           const util::JsonParseOptions& options) {
  const absl::Status status = util::JsonStringToMessage(record, &message, options);
  if (!status.ok()) throw std::runtime_error("cannot read a record: " + status.ToString());
}

}  // namespace

std::string ToRecord(const google::protobuf::Message& message) {
  util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string record;
  const absl::Status status = util::MessageToJsonString(message, &record, options);
  if (!status.ok()) throw std::runtime_error("cannot write a record: " + status.ToString());
  return record;
}

void ParseRecord(std::string_view record, google::protobuf::Message& message) {
  Parse(record, message, {});
}

void ParsePartOfRecord(std::string_view record, google::protobuf::Message& message) {
  Parse(record, message, {.ignore_unknown_fields = true});
}

google::protobuf::Timestamp Now() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return util::TimeUtil::MillisecondsToTimestamp(
      std::chrono::duration_cast<std::chrono::milliseconds>(since_epoch).count());
}

}  // namespace ksztau::server
