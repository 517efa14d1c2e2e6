#pragma once

#include "server/executors/executor.h"
#include "server/executors/slurm_queue.h"

namespace ksztau::server {

// Runs workers as the elements of Slurm arrays, which outlast the server. The nodes must see the
// data folder and the worker at the server's paths.
class SlurmExecutor final : public Executor {
 public:
  SlurmExecutor(const JobContext& local, SlurmSettings settings);

  // Call this once every unfinished job has found its workers. Any others are then cancelled.
  void Open() { queue_.Open(); }
  // Workers whose objects end after this go on, for the next server to find.
  void Close() { queue_.Close(); }

  void RequireAvailable() const override;
  std::optional<Offer> OfferFor(const JobKind& kind, int64_t task, int64_t ready) const override;
  bool IsStopping(int64_t job_id) const override { return queue_.IsCancelling(job_id); }
  std::vector<std::unique_ptr<Worker>> Start(std::span<const worker::Assignment> assignments,
                                             Resources share) override;
  std::map<int64_t, std::unique_ptr<Worker>> Find(int64_t job_id) override;

 private:
  SlurmSettings settings_;
  SlurmQueue queue_;
};

}  // namespace ksztau::server
