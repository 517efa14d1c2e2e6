#pragma once

// Values as users type them. Each function throws Error, naming `flag`. Whether a value makes sense
// is for the server to say.

#include <charconv>
#include <string>
#include <string_view>

#include "client/error.h"
#include "ksztau/v1/dataset.pb.h"

namespace ksztau::client {

// Always decimal: CLI11 would read 010 as eight.
template <typename Number>
Number ParseNumber(std::string_view flag, std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc::result_out_of_range) Reject("{} is out of range for {}", text, flag);
  if (error != std::errc() || end != text.end()) {
    Reject("{} takes {}number{}, not {:?}", flag, std::is_integral_v<Number> ? "a whole " : "a ",
           std::is_unsigned_v<Number> ? " from 0 up" : "", text);
  }
  return number;
}

// VALUE or LOW:HIGH
v1::Range ParseRange(std::string_view flag, std::string_view text);

// KEY=VALUE
std::pair<std::string, std::string> ParseAssignment(std::string_view flag, std::string_view text);

// One of an enum's short names.
int ParseChoice(std::string_view flag, std::string_view text,
                const google::protobuf::EnumDescriptor& choices);

template <typename Enum>
Enum ParseChoice(std::string_view flag, std::string_view text) {
  return static_cast<Enum>(ParseChoice(flag, text, *google::protobuf::GetEnumDescriptor<Enum>()));
}

// N or LOSxNxN
v1::Grid ParseGrid(std::string_view flag, std::string_view text);

}  // namespace ksztau::client
