#pragma once

// Compiles a function for AVX-512, AVX2 and plain x86-64. The loader picks one, so a binary runs on
// any of them, and its results are repeatable on one kind of processor.
#define KSZTAU_VECTORISED [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
