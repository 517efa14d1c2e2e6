#include "core/nn/cpu/in_parallel.h"

#include <exception>

namespace ksztau::cpu {

void InParallel(int64_t count, const std::function<void(int64_t)>& work) {
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic)
  for (int64_t i = 0; i < count; ++i) {
    try {
      work(i);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ksztau::cpu
