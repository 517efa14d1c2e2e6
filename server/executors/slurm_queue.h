#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "server/executors/slurm_commands.h"
#include "server/shared/data_folder.h"

namespace ksztau::server {

// Keeps Slurm's queue in step with the arrays that the server wants, on a thread of its own, so
// that no other call waits for Slurm. An array is known by its name, which is on disk before Slurm
// hears of it. Once none of its elements is held, it is cancelled if need be, and deleted when
// Slurm shows that it has ended. Thread-safe.
class SlurmQueue {
 public:
  struct Key {
    std::string array;
    size_t index = 0;
  };

  struct Sighting {
    // Unless Slurm has not been asked yet, or has no such element.
    std::optional<slurm::Element> element;
    bool missing = false;
    bool accepted = false;  // Whether sbatch is known to have taken its array.
    std::string refusal;    // What sbatch said instead.
    int refusals = 0;       // In a row, while Slurm had no task of its job.
    std::string outage;     // Why the last squeue failed.
  };

  // Reads the arrays that an earlier server left. `on_gone` gets the job of each that is deleted.
  SlurmQueue(const DataFolder& folder, SlurmSettings settings,
             std::function<void(int64_t job_id)> on_gone);

  // Elements of an earlier server that are not held by now are given up.
  void Open();
  // From now on, Slurm is left as it is, for the next server.
  void Close();

  // Has `prepare` make each element's folder, and holds them all.
  std::vector<Key> Add(int64_t job_id, const std::vector<int64_t>& tasks, Resources share,
                       const std::function<void(size_t index, const AttemptFolder&)>& prepare);
  // Holds the job's elements from an earlier server, and gives them by task.
  std::map<int64_t, Key> Adopt(int64_t job_id);
  // Unless it `will_end` by itself, its array is cancelled when no element is held.
  void Release(const Key& key, bool will_end);

  AttemptFolder FolderOf(const Key& key) const;
  Sighting Look(const Key& key) const;
  int64_t held() const;
  bool IsCancelling(int64_t job_id) const;

 private:
  struct Array {
    int64_t job_id = 0;
    std::vector<int64_t> tasks;
    Resources share;
    bool to_submit = false;
    std::chrono::steady_clock::time_point not_before;
    std::chrono::steady_clock::time_point submitted;
    bool accepted = false;
    std::string refusal;
    int64_t held = 0;
    bool needs_cancel = false;
    std::optional<slurm::Elements> listing;  // From an squeue that began after its sbatch.

    bool IsCancelling() const { return held == 0 && needs_cancel; }
  };

  void Run(const std::stop_token& stop);
  void SubmitNew(const std::stop_token& stop);
  void CancelUnwanted(const std::stop_token& stop);
  void Refresh(const std::stop_token& stop);
  void TakeListing(std::map<std::string, slurm::Elements> listed);  // Under the lock.
  void DeleteEnded();
  std::map<std::string, Array> Where(const std::function<bool(const Array&)>& wanted) const;

  const DataFolder* folder_;
  SlurmSettings settings_;
  std::function<void(int64_t)> on_gone_;

  mutable std::mutex mutex_;  // Never held while Slurm is asked.
  std::condition_variable_any changed_;
  std::map<std::string, Array> arrays_;
  std::map<int64_t, int> refusals_;  // By job.
  std::string outage_;
  bool has_news_ = false;
  bool closed_ = false;
  std::jthread thread_;
};

}  // namespace ksztau::server
