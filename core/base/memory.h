#pragma once

#include <malloc.h>

namespace ksztau {

// Tensors of the same sizes come and go with every map. By default glibc would hand their pages
// back to the kernel each time, and fault them in again. It holds for the whole process.
inline void KeepFreedMemory() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 512 << 20);
}

}  // namespace ksztau
