#pragma once

// Marks a function of one mode or one particle. It is inlined into the CPU's vector loops, and is
// restricted to what a CUDA kernel can call.
#ifdef __CUDACC__
#define KSZTAU_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define KSZTAU_HOST_DEVICE [[gnu::always_inline]] inline
#endif
