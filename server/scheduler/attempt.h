#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/executors/executor.h"
#include "server/shared/protocol.pb.h"

namespace ksztau::server {

// One try at a task: a worker, and what it has reported.
class Attempt {
 public:
  explicit Attempt(std::unique_ptr<Worker> worker) : worker_(std::move(worker)) {}

  // Takes in new reports, and returns whether the attempt is over. The worker's own files decide,
  // since Slurm may be slow to tell, or may have forgotten.
  bool Poll();

  bool has_begun() const { return has_begun_; }
  int64_t items_done() const { return items_done_; }
  // Where the worker began, for each time that it has.
  std::vector<std::string> TakeStarts() { return std::exchange(starts_, {}); }
  std::vector<v1::Epoch> TakeEpochs() { return std::exchange(epochs_, {}); }
  std::string Delay() const { return worker_->Delay(); }

  // What the worker gave as the reason for failing, if it could.
  const std::optional<std::string>& error() const { return error_; }
  bool error_is_certain() const { return error_is_certain_; }
  // How it ended without an output.
  const std::optional<WorkerExit>& loss() const { return loss_; }
  std::filesystem::path Output() const { return worker_->folder().Output(); }
  // The last so many bytes that the worker printed, quoted on one line. Empty if there are none.
  std::string LogTail(size_t bytes) const;

 private:
  void ReadReports();

  std::unique_ptr<Worker> worker_;
  std::streamoff reports_read_ = 0;
  bool has_begun_ = false;
  bool done_ = false;
  bool error_is_certain_ = false;
  int64_t items_done_ = 0;
  std::optional<std::string> error_;
  std::optional<WorkerExit> loss_;
  std::vector<std::string> starts_;
  std::vector<v1::Epoch> epochs_;
};

}  // namespace ksztau::server
