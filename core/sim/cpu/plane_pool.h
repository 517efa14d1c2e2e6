#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <vector>

#include "core/sim/physics.h"

namespace ksztau {

class PlanePool;

// The memory of one plane of one field, which goes back to its pool when the Plane ends. The pool
// must outlive it.
class Plane {
 public:
  Plane() = default;

  explicit operator bool() const { return memory_ != nullptr; }
  Complex* modes() const { return static_cast<Complex*>(memory_.get()); }
  float* reals() const { return static_cast<float*>(memory_.get()); }
  int32_t* counts() const { return static_cast<int32_t*>(memory_.get()); }

 private:
  friend class PlanePool;
  struct GiveBack {
    PlanePool* pool;
    void operator()(void* memory) const;
  };
  Plane(void* memory, PlanePool* pool) : memory_(memory, GiveBack{pool}) {}

  std::unique_ptr<void, GiveBack> memory_;
};

// A field, by plane along the line of sight. Because each plane is freed once it has been used,
// a step's results take the place of its inputs.
using Cube = std::vector<Plane>;

// Hands out planes of one size, aligned to cache lines and not cleared. It keeps its memory until
// it ends, so later maps pay no page faults. Thread-safe.
class PlanePool {
 public:
  explicit PlanePool(size_t plane_bytes);

  Plane Take();

 private:
  friend class Plane;
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  void Grow();

  size_t plane_bytes_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<void, Free>> blocks_;
  std::vector<void*> free_;
};

}  // namespace ksztau
