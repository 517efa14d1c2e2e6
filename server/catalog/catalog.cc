#include "server/catalog/catalog.h"

#include <spdlog/spdlog.h>

#include "proto/conventions.h"
#include "server/shared/records.h"
#include "server/store/job_log.h"
#include "server/store/names.h"

namespace ksztau::server {

Catalog::Catalog(Store& store, const DataFolder& folder, Scheduler& scheduler)
    : store_(&store), folder_(&folder), scheduler_(&scheduler) {
  for (const int64_t job_id : store.Leftovers()) Discard(job_id);
}

void Catalog::Discard(int64_t job_id) {
  try {
    folder_->RemoveResult(job_id);
    store_->ForgetLeftover(job_id);
  } catch (const std::exception& error) {
    spdlog::warn("job {}: its files stay until the next start: {}", job_id, error.what());
  }
}

void Catalog::RequireName(const v1::JobSpec& import) const {
  if (import.has_import_dataset()) {
    RequireValidName(import.import_dataset().name());
    store_->RequireNewDatasetName(import.import_dataset().name());
  } else {
    RequireValidName(import.import_model().name());
    store_->RequireNotAlias(import.import_model().name());
  }
}

v1::JobResult Catalog::Add(const v1::JobSpec& import,
                           const std::function<v1::JobResult(int64_t)>& place) {
  v1::Job job;
  *job.mutable_spec() = import;
  *job.mutable_created() = *job.mutable_started() = Now();
  job.set_id(store_->ReserveJobId());
  try {
    *job.mutable_result() = place(job.id());
    job.set_state(v1::JOB_STATE_SUCCEEDED);
    *job.mutable_finished() = Now();
    v1::Progress& progress = *job.mutable_progress();
    progress.set_unit(import.has_import_dataset() ? "maps" : "model");
    progress.set_total(import.has_import_dataset() ? import.import_dataset().count() : 1);
    progress.set_done(progress.total());
    const auto hold = scheduler_->Hold();
    RequireName(import);
    store_->AddImport(job);
  } catch (...) {
    Discard(job.id());
    throw;
  }
  LogJobEvent(*folder_, job.id(), Title(import) + " succeeded");
  return job.result();
}

v1::Model Catalog::SetAlias(const std::string& alias, const std::string& model) {
  RequireValidName(alias);
  const auto hold = scheduler_->Hold();
  return model.empty() ? store_->RemoveAlias(alias) : store_->SetAlias(alias, model);
}

v1::Dataset Catalog::DeleteDataset(const std::string& name) {
  const SpareSpace spare(*folder_);
  auto hold = scheduler_->Hold();
  v1::Dataset dataset = store_->DeleteDataset(name);
  hold.unlock();
  LogJobEvent(*folder_, dataset.job_id(), "deleted dataset " + name);
  Discard(dataset.job_id());
  return dataset;
}

v1::Model Catalog::DeleteModel(const std::string& reference) {
  const SpareSpace spare(*folder_);
  auto hold = scheduler_->Hold();
  v1::Model model = store_->DeleteModel(reference);
  hold.unlock();
  LogJobEvent(*folder_, model.job_id(), "deleted model " + PinnedName(model));
  Discard(model.job_id());
  return model;
}

}  // namespace ksztau::server
