#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <vector>

#include "core/base/host_device.h"
#include "core/sim/grid.h"

namespace ksztau {

// A function of |k| over a grid's modes, looked up without a root or a logarithm: the leading bits
// of the float k² are an index that is close to logarithmic.
class RadialTable {
 public:
  struct View {
    const float* values;
    int first_index;

    // Zero at k = 0.
    KSZTAU_HOST_DEVICE float operator()(float k_squared) const {
      const int bits = std::bit_cast<int>(k_squared);
      const int raw_index = (bits >> kFractionBits) - first_index;
      const int index = raw_index < 0 ? 0 : raw_index;
      const float fraction =
          static_cast<float>(bits & ((1 << kFractionBits) - 1)) * (1.0F / (1 << kFractionBits));
      return values[index] + fraction * (values[index + 1] - values[index]);
    }
  };

  RadialTable(const Grid& grid, const std::function<double(double k_h_mpc)>& function);

  View view() const { return ViewOfCopy(values_.data()); }

  // For a kernel on another device.
  const std::vector<float>& values() const { return values_; }
  View ViewOfCopy(const float* copy) const { return {.values = copy, .first_index = first_index_}; }

 private:
  // Leaves 7 of a float's 23 bits to the index: 256 samples for each doubling of k.
  static constexpr int kFractionBits = 16;

  std::vector<float> values_;
  int first_index_;
};

}  // namespace ksztau
