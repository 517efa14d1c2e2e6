// The calls about the server and its jobs.

#include "server/rpc/service.h"

#include <limits>

#include "core/base/error.h"
#include "core/base/version.h"
#include "core/io/files.h"
#include "proto/conventions.h"
#include "server/rpc/status.h"
#include "server/shared/errors.h"
#include "server/store/job_log.h"

namespace ksztau::server {
namespace {

constexpr int kDefaultListLimit = 50;
constexpr int kMaxListLimit = 1000;
constexpr int kPredictionsPerMessage = 10000;
constexpr std::chrono::milliseconds kWatchInterval{100};

template <typename Message>
void Assign(google::protobuf::RepeatedPtrField<Message>* field,
            const std::vector<Message>& messages) {
  field->Assign(messages.begin(), messages.end());
}

}  // namespace

using Status = Service::Status;

Status Service::GetStatus(Context* /*context*/, const v1::GetStatusRequest* /*request*/,
                          v1::GetStatusResponse* response) {
  return Guarded([&] {
    const StoreCounts counts = store_->Counts();
    response->set_version(CodeVersion());
    *response->mutable_started() = started_;
    response->set_cores(scheduler_->machine().cores);
    response->set_memory_bytes(scheduler_->machine().memory_bytes);
    response->set_device(scheduler_->device().name);
    response->set_gpu_memory_bytes(scheduler_->device().memory_bytes);
    response->set_free_disk_bytes(folder_->FreeBytes());
    response->set_queued_jobs(counts.queued_jobs);
    response->set_running_jobs(counts.running_jobs);
    response->set_datasets(counts.datasets);
    response->set_models(counts.models);
  });
}

Status Service::SubmitJob(Context* /*context*/, const v1::SubmitJobRequest* request,
                          v1::SubmitJobResponse* response) {
  return Guarded([&] { *response = scheduler_->Submit(*request); });
}

Status Service::GetJob(Context* /*context*/, const v1::GetJobRequest* request,
                       v1::GetJobResponse* response) {
  return Guarded([&] {
    *response->mutable_job() = scheduler_->Get(request->id());
    Assign(response->mutable_curve(), store_->Curve(request->id()));
  });
}

Status Service::ListJobs(Context* /*context*/, const v1::ListJobsRequest* request,
                         v1::ListJobsResponse* response) {
  return Guarded([&] {
    const int limit = request->limit() == 0 ? kDefaultListLimit : request->limit();
    Require(limit >= 1 && limit <= kMaxListLimit, "the limit must be from 1 to {}, not {}",
            kMaxListLimit, limit);
    const int64_t before =
        request->has_before_id() ? request->before_id() : std::numeric_limits<int64_t>::max();
    Assign(response->mutable_jobs(), scheduler_->List(limit, before));
  });
}

Status Service::WatchJob(Context* context, const v1::WatchJobRequest* request,
                         grpc::ServerWriter<v1::WatchJobResponse>* writer) {
  v1::WatchJobResponse sent;
  Status status = Guarded([&] {
    while (!context->IsCancelled() && !stopping_) {
      // Waiting first means that a job is seen as queued only if it really has to wait.
      const v1::Job job = scheduler_->Await(request->id(), kWatchInterval);
      if (job.state() != sent.job().state() ||
          job.progress().done() != sent.job().progress().done() ||
          job.progress().activity() != sent.job().progress().activity()) {
        *sent.mutable_job() = job;
        if (!writer->Write(sent) || IsFinal(job.state())) return;
      }
    }
  });
  if (!status.ok() || IsFinal(sent.job().state())) return status;
  return {grpc::StatusCode::UNAVAILABLE, "the server is stopping"};
}

Status Service::GetJobLog(Context* /*context*/, const v1::GetJobLogRequest* request,
                          v1::GetJobLogResponse* response) {
  return Guarded(
      [&] { response->set_text(ReadJobLog(*folder_, store_->GetJob(request->id()).id())); });
}

Status Service::CancelJob(Context* /*context*/, const v1::CancelJobRequest* request,
                          v1::CancelJobResponse* response) {
  return Guarded([&] { *response->mutable_job() = scheduler_->Cancel(request->id()); });
}

Status Service::RetryJob(Context* /*context*/, const v1::RetryJobRequest* request,
                         v1::RetryJobResponse* response) {
  return Guarded([&] { *response->mutable_job() = scheduler_->Retry(request->id()); });
}

Status Service::ReadPredictions(Context* /*context*/, const v1::ReadPredictionsRequest* request,
                                grpc::ServerWriter<v1::ReadPredictionsResponse>* writer) {
  return Guarded([&] {
    const int64_t id = request->job_id();
    if (!store_->GetJob(id).result().has_evaluation()) {
      throw WrongState(fmt::format("job {} is not an evaluation that has succeeded", id));
    }
    v1::ReadPredictionsResponse all;
    ParsePartOfRecord(ReadFile(folder_->Evaluation(id)), all);
    if (all.predictions().empty()) {
      throw WrongState(fmt::format("job {} kept no predictions; evaluate the model again", id));
    }
    v1::ReadPredictionsResponse some;
    for (const v1::ScoredMap& map : all.predictions()) {
      if (some.predictions_size() == kPredictionsPerMessage &&
          !writer->Write(std::exchange(some, {}))) {
        return;
      }
      *some.add_predictions() = map;
    }
    writer->Write(some);
  });
}

}  // namespace ksztau::server
