#include "core/train/calibration.h"

#include "core/base/batches.h"
#include "core/train/metrics.h"
#include "core/train/model_parts.h"
#include "core/train/width.h"

namespace ksztau {

double Calibrate(Model::Parts& parts, const MapSet& maps, std::span<const int64_t> indices) {
  ModelCard& card = parts.card;
  std::vector<torch::Tensor> terms;
  std::vector<Prediction> predictions;
  std::vector<double> true_tau;
  std::vector<double> pulls;
  ForEachBatch(indices, parts.BatchSize(), [&](std::span<const int64_t> batch) {
    const RawOutputs raw =
        parts.Run(StackMicrokelvin(maps.Pixels(batch), maps.side(), torch::kCPU));
    terms.push_back(raw.width_terms);
    for (int64_t i = 0; i < std::ssize(batch); ++i) {
      const Prediction& found = predictions.emplace_back(parts.Read(raw, i, /*width_factor=*/1));
      pulls.push_back((found.tau - true_tau.emplace_back(maps[batch[i]].tau)) / found.sigma);
    }
  });
  const Scores scores = Score(predictions, true_tau, maps.Boxes(indices));
  card.calibration_maps = scores.n;
  card.independent_validation_maps = scores.independent_maps;
  FitWidth(torch::cat(terms), torch::tensor(pulls, torch::kDouble), scores.independent_maps, card);
  return scores.value.rmse;
}

}  // namespace ksztau
