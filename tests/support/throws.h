#pragma once

#include <gmock/gmock.h>

// Expects `statement` to throw a `Type` whose message contains `text`.
#define EXPECT_REFUSAL(statement, Type, text) \
  EXPECT_THAT([&] { statement; }, testing::ThrowsMessage<Type>(testing::HasSubstr(text)))
