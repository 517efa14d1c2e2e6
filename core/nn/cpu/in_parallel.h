#pragma once

#include <cstdint>
#include <functional>

namespace ksztau::cpu {

// Gives each of 0 … count − 1 to the next free thread, and throws what one of them threw. Loops
// within `work` stay on their thread.
void InParallel(int64_t count, const std::function<void(int64_t)>& work);

}  // namespace ksztau::cpu
