#include "server/serving/predict.h"

#include <cmath>

#include "proto/conventions.h"
#include "server/serving/compatibility.h"
#include "server/serving/pixels.h"

namespace ksztau::server {
namespace {

v1::Prediction ToApi(const Prediction& found, bool force) {
  v1::Prediction prediction;
  if (found.trusted) prediction.set_in_distribution(true);
  if (!found.objection.empty()) {
    prediction.set_in_distribution(false);
    prediction.set_reason(found.objection);
    if (!force || !std::isfinite(found.tau + found.sigma)) return prediction;
  }
  const auto interval = [&](double sigmas) {
    return MakeRange(found.tau - sigmas * found.sigma, found.tau + sigmas * found.sigma);
  };
  prediction.set_tau(found.tau);
  prediction.set_sigma(found.sigma);
  prediction.set_sigma_model(found.sigma_model);
  prediction.set_sigma_noise(found.sigma_noise);
  *prediction.mutable_interval_68() = interval(kSigmas68);
  *prediction.mutable_interval_95() = interval(kSigmas95);
  prediction.set_near_edge(found.near_edge);
  return prediction;
}

}  // namespace

v1::PredictResponse AnswerPrediction(const v1::PredictRequest& request, const v1::Model& model,
                                     const std::filesystem::path& file, Predictor& predictor,
                                     const std::function<bool()>& abandoned) {
  RequireCompatible(model, request.height(), request.width(), request.field_deg());
  const size_t map_pixels = static_cast<size_t>(model.side()) * model.side();
  const std::vector<float> pixels =
      ReadPixels(request.pixels(), request.units(), model.side(), request.first_index());
  std::vector<std::span<const float>> maps;
  for (size_t first = 0; first < pixels.size(); first += map_pixels)
    maps.emplace_back(&pixels[first], map_pixels);

  v1::PredictResponse response;
  response.set_model(model.name());
  response.set_model_version(model.version());
  *response.mutable_prior() = model.prior();
  response.set_tau_convention(model.tau_convention());
  response.set_geometry(model.geometry());
  response.set_assumptions(Assumptions(model));
  response.set_model_leaks(Leaks(model));
  int64_t index = request.first_index();
  for (const Prediction& found : predictor.Predict(file, maps, abandoned)) {
    v1::Prediction& prediction = *response.add_predictions() = ToApi(found, request.force());
    prediction.set_index(index++);
  }
  return response;
}

}  // namespace ksztau::server
