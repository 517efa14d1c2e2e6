#include "core/train/fit.h"

#include <torch/utils.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/base/batches.h"
#include "core/base/error.h"
#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/train/adam.h"
#include "core/train/checkpoint.h"

namespace ksztau {
namespace {

constexpr double kWarmUpShare = 0.15;
constexpr double kMaxGradientNorm = 1;

// One cycle: a linear rise, then a cosine fall. `progress` runs from 0 to 1.
double OneCycle(double progress) {
  if (progress < kWarmUpShare) return progress / kWarmUpShare;
  return (1 + std::cos(std::numbers::pi * (progress - kWarmUpShare) / (1 - kWarmUpShare))) / 2;
}

class Fit {
 public:
  Fit(Model::Parts& model, const Recipe& recipe, const Examples& training,
      const Examples& validation)
      : card_(&model.card),
        recipe_(&recipe),
        network_(model.network),
        training_(&training),
        validation_(&validation),
        targets_(Targets(model.card, training).to(network_->device())),
        optimiser_(Adam::Decay::kDecoupled) {
    for (const auto& item : network_->named_parameters()) {
      const torch::Tensor& weights = item.value();
      const double decay = item.key().starts_with("head.")
                               ? recipe.head_decay / static_cast<double>(training.size())
                               : recipe.weight_decay;
      // Biases and norms do not decay.
      optimiser_.Add(item.key(), weights, weights.dim() > 1 ? decay : 0);
      weights_.push_back(weights);
      best_weights_.push_back(weights.detach().clone());
    }
  }

  // With the curve so far, this is all that the next epoch depends on.
  Tensors State() const {
    Tensors state = optimiser_.State();
    for (size_t i = 0; i < weights_.size(); ++i) {
      state[fmt::format("weights.{}", i)] = weights_[i];
      state[fmt::format("best.{}", i)] = best_weights_[i];
    }
    return state;
  }

  void RunEpoch(std::vector<EpochRecord>& curve) {
    EpochRecord& record = curve.emplace_back();
    record.epoch = static_cast<int>(curve.size());
    Learn(record);
    network_->eval();
    const torch::NoGradGuard no_gradients;
    record.validation_loss = torch::mse_loss(network_->head()(validation_->AllFeatures(1)).cpu(),
                                             Targets(*card_, *validation_))
                                 .item<double>();
    Require(std::isfinite(record.validation_loss), "training diverged in epoch {}; try a lower lr",
            record.epoch);
    if (BestEpoch(curve) == record.epoch) at::_foreach_copy_(best_weights_, weights_);
  }

  void RestoreBest(const std::vector<EpochRecord>& curve) {
    network_->eval();
    const torch::NoGradGuard no_gradients;
    at::_foreach_copy_(weights_, best_weights_);
    card_->best_epoch = BestEpoch(curve);
  }

 private:
  static int BestEpoch(const std::vector<EpochRecord>& curve) {
    return std::ranges::min(curve, {}, &EpochRecord::validation_loss).epoch;
  }

  void Learn(EpochRecord& record) {
    // Each epoch starts its own random numbers, so that a checkpoint need not hold any.
    Random random(card_->seed, RandomStream::kBatches, record.epoch);
    torch::manual_seed(random.Below(INT32_MAX));
    network_->train();
    const std::vector<int64_t> order = random.Permutation(training_->size());
    const auto steps = static_cast<double>(CeilDiv<int64_t>(training_->size(), recipe_->batch));
    double step = 0;
    torch::Tensor total = torch::zeros({}, targets_.options());
    ForEachBatch<int64_t>(order, recipe_->batch, [&](std::span<const int64_t> batch) {
      const double epochs_done = record.epoch - 1 + (++step - 0.5) / steps;
      record.learning_rate = recipe_->lr * OneCycle(epochs_done / recipe_->epochs);
      const torch::Tensor features =
          training_->Features(batch, static_cast<int>(random.Below(kViews)), 1);
      const torch::Tensor errors =
          (network_->head()(features) - Rows(targets_, batch)).square().sum();
      // Dividing by the full size keeps a short last batch from counting for more.
      (errors / recipe_->batch).backward();
      torch::nn::utils::clip_grad_norm_(weights_, kMaxGradientNorm);
      optimiser_.Step(record.learning_rate);
      total += errors.detach();
    });
    record.training_loss = total.item<double>() / static_cast<double>(training_->size());
  }

  ModelCard* card_;
  const Recipe* recipe_;
  Network network_;
  const Examples* training_;
  const Examples* validation_;
  torch::Tensor targets_;
  Adam optimiser_;
  std::vector<torch::Tensor> weights_;
  std::vector<torch::Tensor> best_weights_;
};

}  // namespace

torch::Tensor Targets(const ModelCard& card, const Examples& examples) {
  return ((examples.tau() - card.tau_mean) / card.tau_std).to(torch::kFloat);
}

bool FitWeights(Model::Parts& model, const Recipe& recipe, const Examples& training,
                const Examples& validation, const TrainingControl& control) {
  Fit fit(model, recipe, training, validation);
  Checkpoint checkpoint(control.checkpoint, model.card, fit.State());
  std::vector<EpochRecord> curve = checkpoint.Restore();
  for (const EpochRecord& record : curve) control.on_epoch(record);
  while (std::ssize(curve) < recipe.epochs) {
    fit.RunEpoch(curve);
    control.on_epoch(curve.back());
    const bool pause = control.should_pause(curve.back());
    if (pause || checkpoint.IsDue()) checkpoint.Save(curve);
    if (pause) return false;
  }
  fit.RestoreBest(curve);
  return true;
}

}  // namespace ksztau
