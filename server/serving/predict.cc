#include "server/serving/predict.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/base/error.h"
#include "core/cosmo/cosmology.h"
#include "proto/conventions.h"
#include "server/serving/compatibility.h"

namespace ksztau::server {
namespace {

float FractionPerUnit(v1::Units units) {
  switch (units) {
    case v1::UNITS_MICROKELVIN:
      return static_cast<float>(1e-6 / kCmbTemperatureK);
    case v1::UNITS_KELVIN:
      return static_cast<float>(1 / kCmbTemperatureK);
    case v1::UNITS_FRACTION:
      return 1;
    default:
      throw InvalidInput("the request does not give the maps' units");
  }
}

void RequireFinite(std::span<const float> map, int64_t index, int width) {
  const auto bad = [](float pixel) { return !std::isfinite(pixel); };
  const auto count = std::ranges::count_if(map, bad);
  if (count == 0) return;
  const auto first = std::ranges::find_if(map, bad) - map.begin();
  throw InvalidInput(
      fmt::format("map {} has NaN or infinite pixels: {}, the first at row {}, column {}", index,
                  count, first / width, first % width));
}

v1::Prediction ToApi(const Prediction& found, bool force) {
  v1::Prediction prediction;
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
                                     const std::filesystem::path& file, Predictor& predictor) {
  RequireCompatible(model, request.height(), request.width(), request.field_deg());
  const size_t map_pixels = static_cast<size_t>(model.side()) * model.side();
  const size_t bytes = request.pixels().size();
  Require(bytes > 0 && bytes % (map_pixels * sizeof(float)) == 0,
          "{} bytes are not a whole number of {} × {} float32 maps", bytes, model.side(),
          model.side());

  std::vector<float> pixels(bytes / sizeof(float));
  std::memcpy(pixels.data(), request.pixels().data(), bytes);
  const float scale = FractionPerUnit(request.units());
  for (float& pixel : pixels) pixel *= scale;
  std::vector<std::span<const float>> maps;
  for (size_t first = 0; first < pixels.size(); first += map_pixels) {
    const std::span<const float> map(&pixels[first], map_pixels);
    RequireFinite(map, request.first_index() + std::ssize(maps), request.width());
    maps.push_back(map);
  }

  v1::PredictResponse response;
  response.set_model(model.name());
  response.set_model_version(model.version());
  *response.mutable_prior() = model.prior();
  response.set_tau_convention(model.tau_convention());
  int64_t index = request.first_index();
  for (const Prediction& found : predictor.Predict(file, maps)) {
    v1::Prediction& prediction = *response.add_predictions() = ToApi(found, request.force());
    prediction.set_index(index++);
  }
  return response;
}

}  // namespace ksztau::server
