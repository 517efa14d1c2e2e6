// The calls about datasets, models and weights.

#include <fstream>

#include "core/base/error.h"
#include "core/io/files.h"
#include "proto/conventions.h"
#include "server/catalog/dataset_import.h"
#include "server/catalog/model_import.h"
#include "server/rpc/service.h"
#include "server/rpc/status.h"
#include "server/serving/dataset_reader.h"
#include "server/serving/predict.h"
#include "server/shared/builtin_model.h"

namespace ksztau::server {
namespace {

// `list` takes a limit, and `token_of` names the item after which the next page starts.
template <typename Item, typename List, typename TokenOf>
std::string FillPage(int page_size, const List& list, const TokenOf& token_of,
                     google::protobuf::RepeatedPtrField<Item>* page) {
  constexpr int kMaxPageSize = 1000;
  Require(page_size >= 0 && page_size <= kMaxPageSize, "the page size must be from 0 to {}, not {}",
          kMaxPageSize, page_size);
  const std::vector<Item> items = list(page_size == 0 ? Store::kAll : page_size + 1);
  const bool more = page_size > 0 && std::ssize(items) > page_size;
  page->Assign(items.begin(), items.end() - (more ? 1 : 0));
  return more ? token_of(items[page_size - 1]) : "";
}

}  // namespace

using Status = Service::Status;

Status Service::HasWeights(Context* /*context*/, const v1::HasWeightsRequest* request,
                           v1::HasWeightsResponse* response) {
  return Guarded(
      [&] { response->set_present(std::filesystem::exists(folder_->Weights(request->sha256()))); });
}

Status Service::PutWeights(Context* /*context*/, grpc::ServerReader<v1::PutWeightsRequest>* reader,
                           v1::PutWeightsResponse* /*response*/) {
  return Guarded([&] {
    FileUpload upload(*folder_);
    std::string sha256;
    for (v1::PutWeightsRequest request; reader->Read(&request);) {
      upload.Append(request.part());
      if (!request.sha256().empty()) sha256 = request.sha256();
    }
    const std::filesystem::path destination = folder_->Weights(sha256);
    Publish(upload.Finish(sha256), destination);
  });
}

Status Service::GetDataset(Context* /*context*/, const v1::GetDatasetRequest* request,
                           v1::GetDatasetResponse* response) {
  return Guarded([&] { *response->mutable_dataset() = store_->GetDataset(request->name()); });
}

Status Service::ListDatasets(Context* /*context*/, const v1::ListDatasetsRequest* request,
                             v1::ListDatasetsResponse* response) {
  return Guarded([&] {
    response->set_next_page_token(FillPage(
        request->page_size(),
        [&](int limit) { return store_->ListDatasets(limit, request->page_token()); },
        [](const v1::Dataset& dataset) { return dataset.name(); }, response->mutable_datasets()));
  });
}

Status Service::ReadDataset(Context* /*context*/, const v1::ReadDatasetRequest* request,
                            grpc::ServerWriter<v1::ReadDatasetResponse>* writer) {
  return Guarded([&] {
    ReadMaps(*request, store_->GetDataset(request->name()), *folder_, *predictor_,
             [&](const v1::ReadDatasetResponse& message) { return writer->Write(message); });
  });
}

Status Service::ImportDataset(Context* /*context*/,
                              grpc::ServerReader<v1::ImportDatasetRequest>* reader,
                              v1::ImportDatasetResponse* response) {
  return Guarded([&] {
    v1::ImportDatasetRequest request;
    reader->Read(&request);
    DatasetImport import(request.spec(), catalog_);
    do {
      for (const v1::LabelledMap& map : request.maps()) import.Add(map);
    } while (reader->Read(&request));
    *response->mutable_dataset() = import.Finish();
  });
}

Status Service::DeleteDataset(Context* /*context*/, const v1::DeleteDatasetRequest* request,
                              v1::DeleteDatasetResponse* response) {
  return Guarded([&] { *response->mutable_dataset() = catalog_.DeleteDataset(request->name()); });
}

Status Service::GetModel(Context* /*context*/, const v1::GetModelRequest* request,
                         v1::GetModelResponse* response) {
  return Guarded([&] { *response->mutable_model() = store_->GetModel(request->model()); });
}

Status Service::ListModels(Context* /*context*/, const v1::ListModelsRequest* request,
                           v1::ListModelsResponse* response) {
  return Guarded([&] {
    response->set_next_page_token(FillPage(
        request->page_size(),
        [&](int limit) { return store_->ListModels(limit, request->page_token()); }, PinnedName,
        response->mutable_models()));
  });
}

Status Service::ExportModel(Context* /*context*/, const v1::ExportModelRequest* request,
                            grpc::ServerWriter<v1::ExportModelResponse>* writer) {
  return Guarded([&] {
    constexpr int64_t kPartBytes = 1 << 20;
    std::ifstream file(FileOf(store_->GetModel(request->model()), *folder_), std::ios::binary);
    v1::ExportModelResponse response;
    while (file) {
      std::string& part = *response.mutable_part();
      part.resize(kPartBytes);
      part.resize(file.read(part.data(), kPartBytes).gcount());
      if (!writer->Write(response)) return;
    }
    if (!file.eof()) throw std::runtime_error("the server cannot read the model's file");
  });
}

Status Service::ImportModel(Context* /*context*/,
                            grpc::ServerReader<v1::ImportModelRequest>* reader,
                            v1::ImportModelResponse* response) {
  return Guarded([&] {
    v1::ImportModelRequest request;
    reader->Read(&request);
    ModelImport import(request.spec(), catalog_);
    do {
      import.Append(request.part());
    } while (reader->Read(&request));
    *response->mutable_model() = import.Finish(*predictor_);
  });
}

Status Service::SetAlias(Context* /*context*/, const v1::SetAliasRequest* request,
                         v1::SetAliasResponse* response) {
  return Guarded(
      [&] { *response->mutable_model() = catalog_.SetAlias(request->alias(), request->model()); });
}

Status Service::DeleteModel(Context* /*context*/, const v1::DeleteModelRequest* request,
                            v1::DeleteModelResponse* response) {
  return Guarded([&] { *response->mutable_model() = catalog_.DeleteModel(request->model()); });
}

Status Service::Predict(Context* context, const v1::PredictRequest* request,
                        v1::PredictResponse* response) {
  return Guarded([&] {
    const v1::Model model = store_->GetModel(request->model());
    *response = AnswerPrediction(*request, model, FileOf(model, *folder_), *predictor_,
                                 [context] { return context->IsCancelled(); });
  });
}

}  // namespace ksztau::server
