#pragma once

// Protobuf's and Abseil's types change under ASan, and would no longer match their libraries.

#include <absl/base/config.h>

#undef ABSL_HAVE_ADDRESS_SANITIZER

// toml++ assumes what bad input can break, but only with clang. GCC builds the programs.
#define __builtin_assume(condition) static_cast<void>(0)
