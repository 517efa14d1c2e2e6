#pragma once

#include "core/sim/cpu/particles.h"
#include "core/sim/simulator.h"

namespace ksztau {

// The tuned simulator for processors. Its maps do not depend on the number of threads.
class CpuSimulator final : public Simulator {
 public:
  CpuSimulator(const BoxSpec& box, int threads) : Simulator(box), workspace_(box.grid, threads) {}

 private:
  void MoveMatter(uint64_t seed, std::span<const Motion> snapshots) override;
  CellTally Reionize(int snapshot, float zbar, const RadialTable& bias) override;
  std::vector<float> Project(int snapshot, std::span<const float> weights) override;

  Workspace workspace_;
  Deposits deposits_;
};

}  // namespace ksztau
