#pragma once

#include <cstdint>
#include <vector>

#include "core/base/philox.h"

namespace ksztau {

// A sequence of random numbers that is the same on every machine and standard library.
class Random {
 public:
  // Each `part` of a stream is independent of the others.
  Random(uint64_t seed, RandomStream stream, uint32_t part = 0)
      : seed_(seed), stream_(stream), part_(part) {}

  // In (0, 1).
  double Uniform();
  // In [0, bound).
  int64_t Below(int64_t bound);
  std::vector<int64_t> Permutation(int64_t size);
  // One axis of a Latin hypercube: a point in each of `size` equal parts of (0, 1), shuffled.
  std::vector<double> Stratified(int64_t size);

 private:
  uint64_t seed_;
  RandomStream stream_;
  uint32_t part_;
  uint64_t drawn_ = 0;
};

}  // namespace ksztau
