#pragma once

#include <atomic>

#include "ksztau/v1/service.grpc.pb.h"
#include "server/catalog/catalog.h"
#include "server/scheduler/scheduler.h"
#include "server/serving/predictor.h"
#include "server/shared/records.h"

namespace ksztau::server {

// The handlers of the API, which service.proto documents. The parts must outlive it.
class Service final : public v1::KsztauService::Service {
 public:
  using Status = grpc::Status;
  using Context = grpc::ServerContext;

  Service(const DataFolder& folder, Store& store, Scheduler& scheduler, Predictor& predictor)
      : folder_(&folder),
        store_(&store),
        scheduler_(&scheduler),
        predictor_(&predictor),
        catalog_(store, folder, scheduler) {}

  // gRPC's shutdown waits for every handler, so this must come first.
  void EndWatches() { stopping_ = true; }

  Status GetStatus(Context* context, const v1::GetStatusRequest* request,
                   v1::GetStatusResponse* response) override;
  Status SubmitJob(Context* context, const v1::SubmitJobRequest* request,
                   v1::SubmitJobResponse* response) override;
  Status GetJob(Context* context, const v1::GetJobRequest* request,
                v1::GetJobResponse* response) override;
  Status ListJobs(Context* context, const v1::ListJobsRequest* request,
                  v1::ListJobsResponse* response) override;
  Status WatchJob(Context* context, const v1::WatchJobRequest* request,
                  grpc::ServerWriter<v1::WatchJobResponse>* writer) override;
  Status GetJobLog(Context* context, const v1::GetJobLogRequest* request,
                   v1::GetJobLogResponse* response) override;
  Status CancelJob(Context* context, const v1::CancelJobRequest* request,
                   v1::CancelJobResponse* response) override;
  Status RetryJob(Context* context, const v1::RetryJobRequest* request,
                  v1::RetryJobResponse* response) override;
  Status ReadPredictions(Context* context, const v1::ReadPredictionsRequest* request,
                         grpc::ServerWriter<v1::ReadPredictionsResponse>* writer) override;
  Status HasWeights(Context* context, const v1::HasWeightsRequest* request,
                    v1::HasWeightsResponse* response) override;
  Status PutWeights(Context* context, grpc::ServerReader<v1::PutWeightsRequest>* reader,
                    v1::PutWeightsResponse* response) override;
  Status GetDataset(Context* context, const v1::GetDatasetRequest* request,
                    v1::GetDatasetResponse* response) override;
  Status ListDatasets(Context* context, const v1::ListDatasetsRequest* request,
                      v1::ListDatasetsResponse* response) override;
  Status ReadDataset(Context* context, const v1::ReadDatasetRequest* request,
                     grpc::ServerWriter<v1::ReadDatasetResponse>* writer) override;
  Status ImportDataset(Context* context, grpc::ServerReader<v1::ImportDatasetRequest>* reader,
                       v1::ImportDatasetResponse* response) override;
  Status DeleteDataset(Context* context, const v1::DeleteDatasetRequest* request,
                       v1::DeleteDatasetResponse* response) override;
  Status GetModel(Context* context, const v1::GetModelRequest* request,
                  v1::GetModelResponse* response) override;
  Status ListModels(Context* context, const v1::ListModelsRequest* request,
                    v1::ListModelsResponse* response) override;
  Status ExportModel(Context* context, const v1::ExportModelRequest* request,
                     grpc::ServerWriter<v1::ExportModelResponse>* writer) override;
  Status ImportModel(Context* context, grpc::ServerReader<v1::ImportModelRequest>* reader,
                     v1::ImportModelResponse* response) override;
  Status SetAlias(Context* context, const v1::SetAliasRequest* request,
                  v1::SetAliasResponse* response) override;
  Status DeleteModel(Context* context, const v1::DeleteModelRequest* request,
                     v1::DeleteModelResponse* response) override;
  Status Predict(Context* context, const v1::PredictRequest* request,
                 v1::PredictResponse* response) override;

 private:
  const DataFolder* folder_;
  Store* store_;
  Scheduler* scheduler_;
  Predictor* predictor_;
  Catalog catalog_;
  google::protobuf::Timestamp started_ = Now();
  std::atomic<bool> stopping_ = false;
};

}  // namespace ksztau::server
