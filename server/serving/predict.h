#pragma once

#include <filesystem>

#include "ksztau/v1/service.pb.h"
#include "server/serving/predictor.h"

namespace ksztau::server {

// Checks the request's maps, and answers it with `model`, which is stored in `file`.
v1::PredictResponse AnswerPrediction(const v1::PredictRequest& request, const v1::Model& model,
                                     const std::filesystem::path& file, Predictor& predictor,
                                     const std::function<bool()>& abandoned);

}  // namespace ksztau::server
