#include "core/train/evaluation.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/batches.h"
#include "core/base/error.h"
#include "core/train/metrics.h"

namespace ksztau {
namespace {

constexpr size_t kMapsPerReport = 16;

nlohmann::json ToJson(const Metrics& metrics) {
  nlohmann::json json = {{"n", metrics.n},
                         {"mae", metrics.mae},
                         {"rmse", metrics.rmse},
                         {"bias", metrics.bias},
                         {"chi2", metrics.chi2},
                         {"mean_sigma", metrics.mean_sigma},
                         {"coverage_68", metrics.coverage_68},
                         {"coverage_95", metrics.coverage_95},
                         {"nll", metrics.nll}};
  if (metrics.r2) json["r2"] = *metrics.r2;
  if (metrics.pearson_r) json["pearson_r"] = *metrics.pearson_r;
  return json;
}

}  // namespace

std::string Evaluate(const Model& model, const MapSet& maps,
                     const std::function<void(double)>& on_progress) {
  std::vector<std::span<const float>> unseen;
  std::vector<double> true_tau;
  for (int64_t i = 0; i < maps.size(); ++i) {
    if (model.HasSeen(maps[i].spec.seed)) continue;
    unseen.push_back(maps[i].ksz);
    true_tau.push_back(maps[i].tau);
  }
  Require(!unseen.empty(),
          "the model has learnt from every box of the dataset; simulate one with another seed");

  std::vector<Prediction> predictions;
  ForEachBatch<std::span<const float>>(unseen, kMapsPerReport, [&](const auto batch) {
    std::ranges::move(model.Predict(batch), std::back_inserter(predictions));
    on_progress(static_cast<double>(predictions.size()) / static_cast<double>(unseen.size()));
  });

  nlohmann::json json = ToJson(Score(predictions, true_tau));
  json["excluded"] = maps.size() - std::ssize(unseen);
  json["out_of_distribution"] =
      std::ranges::count_if(predictions, [](const Prediction& p) { return !p.objection.empty(); });
  return json.dump();
}

}  // namespace ksztau
