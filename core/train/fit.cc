#include "core/train/fit.h"

#include <torch/utils.h>

#include <algorithm>
#include <cmath>

#include "core/base/batches.h"
#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/train/adam.h"
#include "core/train/checkpoint.h"
#include "core/train/online.h"

namespace ksztau {
namespace {

// Guessing the mean has a loss of 1.
constexpr double kDivergedLoss = 1e8;
// Adam's steps hold a weight no further out than one over its decay. With more, a head on a few
// hundred maps cannot reach the ends of the prior.
constexpr double kMaxHeadDecay = 15;

[[noreturn]] void ReportDivergence(int epoch) {
  throw Diverged(fmt::format("training diverged in epoch {}; try a lower lr", epoch));
}

class Fit {
 public:
  Fit(const Lesson& lesson, const Recipe& recipe)
      : lesson_(&lesson),
        recipe_(&recipe),
        head_(lesson.head),
        optimiser_(recipe.optimiser == "adamw" ? Adam::Decay::kDecoupled : Adam::Decay::kPenalty) {
    // Plain Adam decays every tensor, as the paper's does. AdamW spares biases and norms.
    const double common = recipe.optimiser == "adam" ? recipe.weight_decay : 0;
    for (const auto& [name, weights] : lesson.transformer_weights) {
      Add(name, weights, weights.dim() > 1 ? recipe.weight_decay : common);
    }
    const double head_decay =
        std::min(kMaxHeadDecay, recipe.head_decay / static_cast<double>(lesson.training_maps));
    for (const auto& item : head_->named_parameters()) {
      Add("head." + item.key(), item.value(), common + (item.value().dim() > 1 ? head_decay : 0));
    }
    if (recipe.online) online_.emplace(head_, recipe, lesson.training_maps);
  }

  // With the curve so far, this is all that the rest of the run depends on.
  Tensors State(const Curve& curve) const {
    Tensors state;
    for (size_t i = 0; i < weights_.size(); ++i)
      state[fmt::format("best.{}", i)] = best_weights_[i];
    if (IsOver(curve, *recipe_)) return state;
    for (size_t i = 0; i < weights_.size(); ++i) state[fmt::format("weights.{}", i)] = weights_[i];
    state.merge(optimiser_.State());
    if (online_) state.merge(online_->State());
    return state;
  }

  void RunEpoch(Curve& curve) {
    EpochRecord record = Learn(curve);
    const torch::NoGradGuard no_gradients;
    record.validation_loss = Errors(lesson_->all_validation()).square().mean().item<double>();
    if (!(record.validation_loss < kDivergedLoss) || !std::isfinite(record.training_loss)) {
      ReportDivergence(record.epoch);
    }
    if (online_ && record.epoch >= recipe_->burn_in) {
      const Batch all = lesson_->all_training();
      try {
        record.online = online_->Update(all.features, Errors(all));
      } catch (const c10::LinAlgError&) {
        ReportDivergence(record.epoch);
      }
    }
    curve.push_back(record);
    if (BestEpoch(curve).epoch == record.epoch) at::_foreach_copy_(best_weights_, weights_);
  }

  void RestoreBest() {
    const torch::NoGradGuard no_gradients;
    at::_foreach_copy_(weights_, best_weights_);
  }

 private:
  void Add(const std::string& name, const at::Tensor& weights, double decay) {
    optimiser_.Add(name, weights, decay);
    weights_.push_back(weights);
    best_weights_.push_back(weights.detach().clone());
  }

  at::Tensor Errors(const Batch& batch) { return head_(batch.features) - batch.targets; }

  void ClipGradients() const {
    std::vector<at::Tensor> gradients(weights_.size());
    std::ranges::transform(weights_, gradients.begin(), &at::Tensor::grad);
    const at::Tensor all = at::flatten_dense_tensors(gradients);
    const double norm = std::sqrt(all.dot(all).item<double>());
    if (norm > recipe_->clip) at::_foreach_mul_(gradients, recipe_->clip / norm);
  }

  EpochRecord Learn(const Curve& curve) {
    EpochRecord record{.epoch = static_cast<int>(curve.size()) + 1};
    // Each epoch starts its own random numbers, so that a checkpoint need not hold any.
    Random random(lesson_->seed, RandomStream::kBatches, record.epoch);
    torch::manual_seed(random.Below(INT32_MAX));
    const std::vector<int64_t> order = random.Permutation(lesson_->training_maps);
    const auto steps =
        static_cast<double>(CeilDiv<int64_t>(lesson_->training_maps, recipe_->batch));
    double step = 0;
    std::vector<at::Tensor> errors;
    ForEachBatch<int64_t>(order, recipe_->batch, [&](std::span<const int64_t> maps) {
      record.learning_rate = LearningRate(curve, (++step - 0.5) / steps, *recipe_);
      const auto view = static_cast<int>(random.Below(recipe_->views));
      const Batch batch = lesson_->training_batch(maps, view, record.epoch);
      // Dividing by the full size keeps a short last batch from counting for more.
      errors.push_back(head_->Learn(batch.features, batch.targets, 1.0 / recipe_->batch));
      if (online_) online_->AddPenalty();
      if (recipe_->clip > 0) ClipGradients();
      optimiser_.Step(record.learning_rate);
    });
    record.training_loss = at::cat(errors).square().mean().item<double>();
    return record;
  }

  const Lesson* lesson_;
  const Recipe* recipe_;
  Head head_;
  Adam optimiser_;
  std::optional<OnlinePrior> online_;
  std::vector<at::Tensor> weights_;
  std::vector<at::Tensor> best_weights_;
};

}  // namespace

Curve FitWeights(const Lesson& lesson, const Recipe& recipe, const TrainingControl& control) {
  Fit fit(lesson, recipe);
  Checkpoint checkpoint(control.checkpoint, lesson.run,
                        [&](const Curve& curve) { return fit.State(curve); });
  Curve curve = checkpoint.Restore();
  for (const EpochRecord& record : curve) control.on_epoch(record);
  const auto is_done = [&] {
    return IsOver(curve, recipe) || std::ssize(curve) >= control.last_epoch;
  };
  while (!is_done()) {
    fit.RunEpoch(curve);
    control.on_epoch(curve.back());
    const bool stop = control.should_pause(curve.back()) || is_done();
    if (stop || checkpoint.IsDue()) checkpoint.Save(curve);
    if (stop) break;
  }
  if (is_done()) fit.RestoreBest();
  return curve;
}

}  // namespace ksztau
