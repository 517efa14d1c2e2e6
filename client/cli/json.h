#pragma once

#include <google/protobuf/message.h>

#include <nlohmann/json.hpp>

namespace ksztau::client {

using Json = nlohmann::ordered_json;

// JSON as scripts want it, where protobuf's own has integers in quotes and leaves keys out: every
// field is present and null if unset, enums are short words, and a Range is [low, high].
Json ToJson(const google::protobuf::Message& message);

}  // namespace ksztau::client
