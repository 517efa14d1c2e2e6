#include "server/rpc/service.h"

#include <limits>

#include "core/base/error.h"
#include "core/base/version.h"
#include "core/io/files.h"
#include "proto/conventions.h"
#include "server/errors.h"
#include "server/rpc/status.h"
#include "server/serving/dataset_reader.h"
#include "server/serving/predict.h"
#include "server/store/weights_upload.h"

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
  return Guarded([&] {
    const Submission submission = scheduler_->Submit(request->spec(), request->dry_run());
    *response->mutable_job() = submission.job;
    *response->mutable_estimate() = submission.estimate;
  });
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

Status Service::HasWeights(Context* /*context*/, const v1::HasWeightsRequest* request,
                           v1::HasWeightsResponse* response) {
  return Guarded(
      [&] { response->set_present(std::filesystem::exists(folder_->Weights(request->sha256()))); });
}

Status Service::PutWeights(Context* /*context*/, grpc::ServerReader<v1::PutWeightsRequest>* reader,
                           v1::PutWeightsResponse* /*response*/) {
  return Guarded([&] {
    WeightsUpload upload(*folder_);
    std::string sha256;
    for (v1::PutWeightsRequest request; reader->Read(&request);) {
      upload.Append(request.part());
      if (!request.sha256().empty()) sha256 = request.sha256();
    }
    upload.Finish(sha256);
  });
}

Status Service::GetDataset(Context* /*context*/, const v1::GetDatasetRequest* request,
                           v1::GetDatasetResponse* response) {
  return Guarded([&] { *response->mutable_dataset() = store_->GetDataset(request->name()); });
}

Status Service::ListDatasets(Context* /*context*/, const v1::ListDatasetsRequest* /*request*/,
                             v1::ListDatasetsResponse* response) {
  return Guarded([&] { Assign(response->mutable_datasets(), store_->ListDatasets()); });
}

Status Service::ReadDataset(Context* /*context*/, const v1::ReadDatasetRequest* request,
                            grpc::ServerWriter<v1::ReadDatasetResponse>* writer) {
  return Guarded([&] {
    ReadMaps(*request, store_->GetDataset(request->name()), *folder_, *predictor_,
             [&](const v1::ReadDatasetResponse& message) { return writer->Write(message); });
  });
}

Status Service::GetModel(Context* /*context*/, const v1::GetModelRequest* request,
                         v1::GetModelResponse* response) {
  return Guarded([&] { *response->mutable_model() = store_->GetModel(request->model()); });
}

Status Service::ListModels(Context* /*context*/, const v1::ListModelsRequest* /*request*/,
                           v1::ListModelsResponse* response) {
  return Guarded([&] { Assign(response->mutable_models(), store_->ListModels()); });
}

Status Service::Predict(Context* /*context*/, const v1::PredictRequest* request,
                        v1::PredictResponse* response) {
  return Guarded([&] {
    const v1::Model model = store_->GetModel(request->model());
    *response = AnswerPrediction(*request, model, folder_->Model(model.job_id()), *predictor_);
  });
}

}  // namespace ksztau::server
