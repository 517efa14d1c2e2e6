#include "core/train/calibration.h"

#include "core/base/batches.h"
#include "core/train/metrics.h"
#include "core/train/width.h"

namespace ksztau {

double Calibrate(Model::Parts& parts, const MapSet& maps, std::span<const int64_t> indices) {
  std::vector<torch::Tensor> outputs;
  std::vector<torch::Tensor> variances;
  std::vector<torch::Tensor> summaries;
  ForEachBatch(indices, parts.BatchSize(), [&](std::span<const int64_t> batch) {
    const RawOutputs raw =
        parts.Run(StackMicrokelvin(maps.Pixels(batch), maps.side(), torch::kCPU));
    outputs.push_back(raw.outputs);
    variances.push_back(raw.variances);
    summaries.push_back(raw.summaries);
  });
  return Calibrate(parts, maps, indices,
                   {.outputs = torch::cat(outputs),
                    .variances = torch::cat(variances),
                    .summaries = torch::cat(summaries)});
}

double Calibrate(Model::Parts& parts, const MapSet& maps, std::span<const int64_t> indices,
                 const RawOutputs& raw) {
  ModelCard& card = parts.card;
  std::vector<Prediction> predictions;
  std::vector<double> true_tau;
  std::vector<double> pulls;
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    const Prediction& found = predictions.emplace_back(parts.Read(raw, i, /*width_factor=*/1));
    pulls.push_back((found.tau - true_tau.emplace_back(maps[indices[i]].tau)) / found.sigma);
  }
  const Scores scores = Score(predictions, true_tau, maps.Boxes(indices));
  card.calibration_maps = scores.n;
  card.independent_validation_maps = scores.independent_maps;
  FitWidth(parts.WidthTermsOf(raw), torch::tensor(pulls, torch::kDouble), scores.independent_maps,
           card);
  return scores.value.rmse;
}

}  // namespace ksztau
