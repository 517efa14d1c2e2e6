// Prints the τ of one small map, and then what the model in the first argument makes of it.

#include <fmt/format.h>

#include "core/sim/cpu/simulator.h"
#include "core/train/model.h"

// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int /*argc*/, char** argv) {
  const ksztau::BoxSpec box{.grid = {.n_los = 16, .n_side = 16, .box_mpc_h = 2400}};
  const ksztau::SimulatedMap map =
      ksztau::CpuSimulator(box, /*threads=*/1)
          .Simulate({.seed = 1, .reionization = ksztau::kTypicalReionization});
  const std::span<const float> pixels = map.ksz;
  fmt::println("{} {}", map.tau, ksztau::Model::Load(argv[1]).Predict({&pixels, 1})[0].tau);
}
