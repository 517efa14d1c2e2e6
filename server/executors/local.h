#pragma once

#include "server/executors/executor.h"

namespace ksztau::server {

// Runs workers as child processes, as far as the machine's cores, memory and GPU allow. The kernel
// kills each when the thread that started it ends.
class LocalExecutor final : public Executor {
 public:
  explicit LocalExecutor(const JobContext& context);

  std::optional<Offer> OfferFor(const JobKind& kind, int64_t task, int64_t ready) const override;
  std::vector<std::unique_ptr<Worker>> Start(std::span<const worker::Assignment> assignments,
                                             Resources share) override;

 private:
  class Child;

  Resources free_;
};

}  // namespace ksztau::server
