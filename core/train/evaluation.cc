#include "core/train/evaluation.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/batches.h"
#include "core/base/error.h"
#include "core/train/metrics.h"

namespace ksztau {
namespace {

using nlohmann::json;

constexpr int kMapsPerReport = 64;
// Observed maps are held in memory.
constexpr int kMaxPixelsPerReport = 1 << 23;
constexpr size_t kMaxTauBins = 5;
constexpr size_t kMinMapsPerBin = 20;

struct Scored {
  int64_t index;
  uint64_t box;
  double true_tau;
  Prediction prediction;
};

Scores ScoresOf(std::span<const Scored> maps) {
  std::vector<Prediction> predictions;
  std::vector<double> true_tau;
  std::vector<uint64_t> boxes;
  for (const Scored& map : maps) {
    predictions.push_back(map.prediction);
    true_tau.push_back(map.true_tau);
    boxes.push_back(map.box);
  }
  return Score(predictions, true_tau, boxes);
}

json ToJson(const Metrics& metrics) {
  json object = json::object();
  for (const auto& [name, value] : kMetricFields) {
    if (std::isfinite(metrics.*value)) object[name] = metrics.*value;
  }
  return object;
}

// In bins of the true τ that hold as many maps each.
json ByTau(std::vector<Scored> maps) {
  std::ranges::stable_sort(maps, {}, &Scored::true_tau);
  const size_t count = std::min(kMaxTauBins, maps.size() / kMinMapsPerBin);
  json bins = json::array();
  for (size_t i = 0; i < count && count > 1; ++i) {
    const std::span<const Scored> bin(maps.data() + i * maps.size() / count,
                                      maps.data() + (i + 1) * maps.size() / count);
    const Scores scores = ScoresOf(bin);
    bins.push_back({{"tau", {{"low", bin.front().true_tau}, {"high", bin.back().true_tau}}},
                    {"n", scores.n},
                    {"metrics", ToJson(scores.value)},
                    {"errors", ToJson(scores.error)}});
  }
  return bins;
}

}  // namespace

std::string Evaluate(const Model& model, const MapSet& maps, const std::string& labels,
                     const std::function<void(double)>& on_progress) {
  std::vector<int64_t> unseen;
  for (int64_t i = 0; i < maps.size(); ++i) {
    if (!model.HasSeen(maps[i].spec.seed)) unseen.push_back(i);
  }
  Require(!unseen.empty(),
          "the model has learnt from every box of the dataset; simulate one with another seed");

  std::vector<Scored> scored;
  const int at_once =
      std::clamp(kMaxPixelsPerReport / (maps.side() * maps.side()), 1, kMapsPerReport);
  ForEachBatch<int64_t>(unseen, at_once, [&](const auto batch) {
    for (Prediction& prediction : model.Predict(maps.Pixels(batch))) {
      const int64_t i = unseen[scored.size()];
      scored.push_back({.index = i,
                        .box = maps[i].spec.seed,
                        .true_tau = maps[i].tau,
                        .prediction = std::move(prediction)});
    }
    on_progress(static_cast<double>(scored.size()) / static_cast<double>(unseen.size()));
  });

  const ModelCard& card = model.card();
  Scores scores = ScoresOf(scored);
  const std::optional<bool> calibrated = JudgeCalibration(
      scores, card.independent_validation_maps > 0 ? card.independent_validation_maps
                                                   : static_cast<double>(card.validation_maps));
  json result = json::parse(labels);
  result.update(ToJson(scores.value));
  result["n"] = scores.n;
  result["errors"] = ToJson(scores.error);
  if (calibrated) result["calibrated"] = *calibrated;
  result["by_tau"] = ByTau(scored);
  if (const LeakTests tests = TestForLeaks(maps, unseen, card.field_deg); tests.maps > 0) {
    result["leak_tests"] = {{"maps", tests.maps},
                            {"grid_r2", tests.grid_r2},
                            {"ring_r2", tests.ring_r2},
                            {"leaks", tests.Leaks()}};
  }
  result["excluded"] = maps.size() - scores.n;
  result["out_of_distribution"] = std::ranges::count_if(
      scored, [](const Scored& map) { return !map.prediction.objection.empty(); });
  for (const Scored& map : scored) {
    result["predictions"].push_back({{"index", map.index},
                                     {"true_tau", map.true_tau},
                                     {"tau", map.prediction.tau},
                                     {"sigma", map.prediction.sigma},
                                     {"out_of_distribution", !map.prediction.objection.empty()}});
  }
  return result.dump();
}

}  // namespace ksztau
