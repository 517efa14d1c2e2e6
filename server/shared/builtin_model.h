#pragma once

// The model that is installed with the programs.

#include <filesystem>

#include "ksztau/v1/model.pb.h"
#include "server/shared/data_folder.h"

namespace ksztau::server {

v1::Model DescribeBuiltinModel();

// No job made it, so no data folder holds it.
inline bool IsBuiltin(const v1::Model& model) { return model.job_id() == 0; }

// Of that model or of any other.
std::filesystem::path FileOf(const v1::Model& model, const DataFolder& folder);

}  // namespace ksztau::server
