#pragma once

#include "server/catalog/catalog.h"
#include "server/serving/predictor.h"
#include "server/store/upload.h"

namespace ksztau::server {

// A model's file on its way in. Unless it is finished, it leaves nothing.
class ModelImport {
 public:
  ModelImport(const v1::ImportModelSpec& spec, Catalog& catalog);

  void Append(std::string_view part) { upload_.Append(part); }
  // Throws InvalidInput unless the model loads.
  v1::Model Finish(Predictor& predictor);

 private:
  Catalog* catalog_;
  v1::JobSpec job_;
  FileUpload upload_;
};

}  // namespace ksztau::server
