#pragma once

#include <functional>

#include "ksztau/v1/service.pb.h"
#include "server/serving/predictor.h"
#include "server/shared/data_folder.h"

namespace ksztau::server {

// Calls `send` with each few maps of the dataset in turn, until it returns false.
void ReadMaps(const v1::ReadDatasetRequest& request, const v1::Dataset& dataset,
              const DataFolder& folder, Predictor& predictor,
              const std::function<bool(const v1::ReadDatasetResponse&)>& send);

}  // namespace ksztau::server
