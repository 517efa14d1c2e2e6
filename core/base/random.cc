#include "core/base/random.h"

#include <numeric>
#include <utility>

namespace ksztau {

double Random::Uniform() {
  const Bits128 bits = Philox({.a = static_cast<uint32_t>(drawn_),
                               .b = static_cast<uint32_t>(drawn_ >> 32),
                               .c = part_,
                               .d = static_cast<uint32_t>(stream_)},
                              seed_);
  ++drawn_;
  const uint64_t top_52_bits = (uint64_t{bits.a} << 20) | (bits.b >> 12);
  return (static_cast<double>(top_52_bits) + 0.5) * 0x1p-52;
}

int64_t Random::Below(int64_t bound) {
  return static_cast<int64_t>(Uniform() * static_cast<double>(bound));
}

std::vector<int64_t> Random::Permutation(int64_t size) {
  std::vector<int64_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t i = size - 1; i > 0; --i) std::swap(order[i], order[Below(i + 1)]);
  return order;
}

std::vector<double> Random::Stratified(int64_t size) {
  std::vector<double> points;
  points.reserve(size);
  for (const int64_t part : Permutation(size)) {
    points.push_back((static_cast<double>(part) + Uniform()) / static_cast<double>(size));
  }
  return points;
}

}  // namespace ksztau
