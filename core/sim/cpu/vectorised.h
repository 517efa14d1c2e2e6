#pragma once

#include "core/base/vectorised.h"

namespace ksztau {

// Four complex numbers. Left to itself, the compiler would sort real from imaginary parts and
// back, which costs more than the arithmetic.
using FourComplex = float __attribute__((vector_size(32), aligned(8), may_alias));

}  // namespace ksztau

// A macro, because passing such a vector to a function depends on the instruction set.
#define KSZTAU_SWAP_PARTS(four) __builtin_shufflevector(four, four, 1, 0, 3, 2, 5, 4, 7, 6)
