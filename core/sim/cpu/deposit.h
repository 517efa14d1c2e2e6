#pragma once

#include <span>
#include <vector>

#include "core/sim/cpu/workspace.h"

namespace ksztau {

// One particle for each node of a row. Displacements are in cells.
struct ParticleRow {
  int y;
  int z;
  const float* dx;
  const float* dy;
  const float* dz;
  const float* counts;  // What each particle carries.
};

// Triangular-shaped clouds summed on a periodic grid, in planes that are made when first hit. One
// thread's share of a deposit.
class PartialDeposit {
 public:
  explicit PartialDeposit(Workspace& workspace);

  void Add(const ParticleRow& row);

  // The counts of the whole deposit. It is the same however the particles were shared out.
  static Cube Sum(Workspace& workspace, std::span<PartialDeposit> parts);

 private:
  // The counts of these planes, in order. They may lie beyond the ends of the box.
  int32_t* const* Reach(int lowest_z, int highest_z);
  int32_t* CountsOf(int z);

  Workspace* workspace_;
  Cube planes_;
  // The planes last asked for, which the next particles mostly hit again.
  int reached_from_ = 0;
  std::vector<int32_t*> reached_;
};

}  // namespace ksztau
