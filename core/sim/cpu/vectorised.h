#pragma once

// Compiles a function for AVX-512, AVX2 and plain x86-64. The loader picks one, so a binary runs on
// any of them, and its results are repeatable on one kind of processor.
#define KSZTAU_VECTORISED [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]

namespace ksztau {

// Four complex numbers. Left to itself, the compiler would sort real from imaginary parts and
// back, which costs more than the arithmetic.
using FourComplex = float __attribute__((vector_size(32), aligned(8), may_alias));

}  // namespace ksztau

// A macro, because passing such a vector to a function depends on the instruction set.
#define KSZTAU_SWAP_PARTS(four) __builtin_shufflevector(four, four, 1, 0, 3, 2, 5, 4, 7, 6)
