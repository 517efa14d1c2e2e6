#include "client/cli/json.h"

#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include <map>

#include "proto/conventions.h"

namespace ksztau::client {
namespace {

namespace pb = google::protobuf;

// Only the types that the API uses in what the client prints.
Json SingleToJson(const pb::Message& message, const pb::FieldDescriptor* field) {
  const pb::Reflection& values = *message.GetReflection();
  switch (field->cpp_type()) {
    case pb::FieldDescriptor::CPPTYPE_INT32:
      return values.GetInt32(message, field);
    case pb::FieldDescriptor::CPPTYPE_INT64:
      return values.GetInt64(message, field);
    case pb::FieldDescriptor::CPPTYPE_UINT64:
      return values.GetUInt64(message, field);
    case pb::FieldDescriptor::CPPTYPE_DOUBLE:
      return values.GetDouble(message, field);
    case pb::FieldDescriptor::CPPTYPE_BOOL:
      return values.GetBool(message, field);
    case pb::FieldDescriptor::CPPTYPE_STRING:
      return values.GetString(message, field);
    case pb::FieldDescriptor::CPPTYPE_ENUM:
      if (values.GetEnumValue(message, field) == 0) return nullptr;
      return ShortName(*values.GetEnum(message, field));
    case pb::FieldDescriptor::CPPTYPE_MESSAGE:
      return ToJson(values.GetMessage(message, field));
    default:
      throw std::logic_error(fmt::format("{} has no JSON form", field->full_name()));
  }
}

Json RepeatedToJson(const pb::Message& message, const pb::FieldDescriptor* field) {
  const pb::Reflection& values = *message.GetReflection();
  Json items = Json::array();
  for (int i = 0; i < values.FieldSize(message, field); ++i) {
    items.push_back(field->message_type() != nullptr
                        ? ToJson(values.GetRepeatedMessage(message, field, i))
                        : Json(values.GetRepeatedString(message, field, i)));
  }
  if (!field->is_map()) return items;
  std::map<std::string, Json> sorted;
  for (const Json& entry : items) sorted[entry["key"]] = entry["value"];
  return sorted;
}

}  // namespace

Json ToJson(const pb::Message& message) {
  if (const auto* range = pb::DynamicCastMessage<v1::Range>(&message)) {
    return Json::array({range->low(), range->high()});
  }
  if (const auto* time = pb::DynamicCastMessage<pb::Timestamp>(&message)) {
    return pb::util::TimeUtil::ToString(*time);
  }
  Json object = Json::object();
  const pb::Descriptor& type = *message.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    const pb::FieldDescriptor* field = type.field(i);
    const std::string name(field->name());
    if (field->is_repeated()) {
      object[name] = RepeatedToJson(message, field);
    } else if (!field->has_presence() || message.GetReflection()->HasField(message, field)) {
      object[name] = SingleToJson(message, field);
    } else if (field->real_containing_oneof() == nullptr) {
      object[name] = nullptr;
    }
  }
  return object;
}

}  // namespace ksztau::client
