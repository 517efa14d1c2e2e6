#pragma once

#include <functional>

#include "server/scheduler/scheduler.h"

namespace ksztau::server {

// The changes to datasets and models that no queued job makes: imports, aliases and deletions. Each
// is whole or absent after a crash. The parts must outlive it. Thread-safe.
class Catalog {
 public:
  // Clears what a crash in the middle of such a change left.
  Catalog(Store& store, const DataFolder& folder, Scheduler& scheduler);

  // Throws unless an import may have the name that it asks for.
  void RequireName(const v1::JobSpec& import) const;
  // Files an import as a job that has succeeded. `place` moves its files to under the job's id.
  v1::JobResult Add(const v1::JobSpec& import,
                    const std::function<v1::JobResult(int64_t job_id)>& place);

  // An empty `model` removes the alias.
  v1::Model SetAlias(const std::string& alias, const std::string& model);
  v1::Dataset DeleteDataset(const std::string& name);
  v1::Model DeleteModel(const std::string& reference);

  Store& store() const { return *store_; }
  const DataFolder& folder() const { return *folder_; }
  Scheduler& scheduler() const { return *scheduler_; }

 private:
  void Discard(int64_t job_id);

  Store* store_;
  const DataFolder* folder_;
  Scheduler* scheduler_;
};

}  // namespace ksztau::server
