#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/jobs/local_worker.h"
#include "server/worker/protocol.pb.h"

namespace ksztau::server {

// One try at a task: a fresh folder and a worker in it. Both go when this object ends.
class Attempt {
 public:
  Attempt(const std::filesystem::path& program, AttemptFolder folder,
          const worker::Assignment& assignment);

  // Takes in what the worker has reported. Empty while the worker runs.
  std::optional<WorkerExit> Poll();

  int64_t items_done() const { return items_done_; }
  // What the worker gave as the reason for failing, if it could.
  const std::optional<std::string>& error() const { return error_; }
  std::vector<v1::Epoch> TakeEpochs() { return std::exchange(epochs_, {}); }
  std::filesystem::path Output() const { return scratch_.folder.Output(); }
  // The last so many bytes that the worker printed, quoted on one line. Empty if there are none.
  std::string LogTail(size_t bytes) const;

 private:
  struct Scratch {
    Scratch(AttemptFolder folder, const worker::Assignment& assignment);
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();

    AttemptFolder folder;
  };

  void ReadReports();

  Scratch scratch_;
  LocalWorker worker_;  // After scratch_, so that it is dead before its folder goes.
  std::streamoff reports_read_ = 0;
  int64_t items_done_ = 0;
  std::optional<std::string> error_;
  std::vector<v1::Epoch> epochs_;
};

}  // namespace ksztau::server
