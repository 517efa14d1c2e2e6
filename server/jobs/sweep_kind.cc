#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/io/files.h"
#include "server/jobs/kinds.h"
#include "server/jobs/learning.h"
#include "server/shared/records.h"
#include "server/shared/specs.h"

namespace ksztau::server {
namespace {

constexpr double kDefaultKeep = 0.5;

v1::TrainSpec With(v1::TrainSpec spec, const Settings& settings) {
  for (const auto& [key, value] : settings) (*spec.mutable_settings())[key] = value;
  return spec;
}

std::vector<Settings> Draws(const v1::SweepSpec& spec) {
  return DrawTrials(SpaceIn(spec), spec.trials(), spec.training().seed());
}

std::vector<v1::TrainSpec> Runs(const v1::SweepSpec& spec) {
  std::vector<v1::TrainSpec> runs;
  for (const Settings& drawn : Draws(spec)) runs.push_back(With(spec.training(), drawn));
  return runs;
}

void SortBestFirst(std::vector<v1::Trial>& trials) {
  std::ranges::sort(trials, {}, [](const v1::Trial& trial) {
    return std::tuple(trial.state() == v1::TRIAL_STATE_DIVERGED,
                      trial.has_log_evidence() ? -trial.log_evidence() : trial.validation_loss(),
                      trial.number());
  });
}

// Every trial has a task up to the pruning, or to its end. Then the best each have a second one.
// All are decided in whole stages, so the outcome does not depend on which finishes first.
class Sweep final : public Learning {
 public:
  Sweep(const v1::SweepSpec& spec, const JobContext& context)
      : Learning(Runs(spec), context),
        spec_(spec),
        survivors_(spec.has_prune_after() ? std::llround(std::max(1.0, spec.keep() * spec.trials()))
                                          : 0) {
    const Resources& machine = context.machine;
    const int64_t fit = machine.memory_bytes / WorkerBytes(*this, 1, context);
    side_by_side_ = context.FitsGpu(GpuBytes()) ? 1 : std::clamp<int64_t>(fit, 1, machine.cores);
    cores_ = machine.cores;
    at_once_ = context.has_many_machines ? spec.trials() : side_by_side_;
  }

  Plan MakePlan() const override {
    std::vector<int64_t> epochs;
    int64_t most = 0;
    for (const Recipe& recipe : recipes()) {
      epochs.push_back(survivors_ > 0 ? std::min(recipe.epochs, spec_.prune_after())
                                      : recipe.epochs);
      most = std::max<int64_t>(most, recipe.epochs);
    }
    epochs.insert(epochs.end(), survivors_, most - spec_.prune_after());
    epochs.push_back(0);
    return PlanWith(epochs, largest().learning_weight_bytes *
                                ((survivors_ > 0 ? 4 : 1) * spec_.trials() + 8 * at_once_));
  }

  int Stage(int64_t task) const override {
    return static_cast<int>(task >= CacheParts()) + static_cast<int>(task >= FirstSurvivorTask()) +
           static_cast<int>(task >= LastTask());
  }

  std::string Activity(int64_t task) const override {
    return task == LastTask() ? "fitting the best trial's error bar" : Learning::Activity(task);
  }

  // Trials side by side use cores better than one trial uses them all.
  int Threads(int64_t task) const override {
    if (!IsTrial(task)) return kAllThreads;
    const int64_t tasks = task < FirstSurvivorTask() ? spec_.trials() : survivors_;
    return static_cast<int>(cores_ / std::min(tasks, side_by_side_));
  }

  void AddInputs(int64_t task, worker::Assignment& assignment) const override {
    if (task == LastTask()) assignment.set_last_epoch(Best(assignment.job_id()).epochs());
    if (!IsTrial(task)) return Learning::AddInputs(task, assignment);
    worker::TrialStep& step = *assignment.mutable_trial();
    if (task < FirstSurvivorTask()) {
      AssignRun(task - CacheParts(), assignment);
      if (survivors_ > 0) assignment.set_last_epoch(spec_.prune_after());
    } else {
      AssignRun(FirstRound(assignment.job_id())[task - FirstSurvivorTask()].number() - 1,
                assignment);
      step.set_epochs_before(spec_.prune_after());
    }
  }

  void Check(const Task& task, const std::filesystem::path& output) const override {
    if (!IsTrial(task.number)) return Learning::Check(task, output);
    FromRecord<v1::Trial>(ReadFile(output));
  }

  std::filesystem::path Destination(int64_t job_id, int64_t task) const override {
    return IsTrial(task) ? folder().Trial(job_id, task) : Learning::Destination(job_id, task);
  }

  v1::JobResult Finish(int64_t job_id, int64_t tasks) const override {
    v1::JobResult result;
    v1::Sweep& sweep = *result.mutable_sweep();
    *sweep.mutable_model() = Learning::Finish(job_id, tasks).model();
    const std::vector<Settings> draws = Draws(spec_);
    for (v1::Trial& trial : Outcome(job_id)) {
      const Settings& drawn = draws[trial.number() - 1];
      trial.mutable_settings()->insert(drawn.begin(), drawn.end());
      *sweep.add_trials() = trial;
    }
    return result;
  }

 private:
  int64_t FirstSurvivorTask() const { return CacheParts() + spec_.trials(); }
  int64_t LastTask() const { return FirstSurvivorTask() + survivors_; }
  bool IsTrial(int64_t task) const { return !IsCaching(task) && task != LastTask(); }

  v1::Trial Read(int64_t job_id, int64_t task, int number) const {
    auto trial = FromRecord<v1::Trial>(ReadFile(folder().Trial(job_id, task)));
    trial.set_number(number);
    return trial;
  }

  std::vector<v1::Trial> FirstRound(int64_t job_id) const {
    std::vector<v1::Trial> trials(spec_.trials());
    for (int i = 0; i < spec_.trials(); ++i) trials[i] = Read(job_id, CacheParts() + i, i + 1);
    SortBestFirst(trials);
    return trials;
  }

  std::vector<v1::Trial> Outcome(int64_t job_id) const {
    std::vector<v1::Trial> trials = FirstRound(job_id);
    for (int64_t i = 0; i < survivors_; ++i) {
      trials[i] = Read(job_id, FirstSurvivorTask() + i, trials[i].number());
    }
    SortBestFirst(trials);
    return trials;
  }

  // A pruned trial wins only if all that went on diverged. It is then stored as far as it got.
  v1::Trial Best(int64_t job_id) const {
    v1::Trial best = Outcome(job_id).front();
    Require(best.state() != v1::TRIAL_STATE_DIVERGED, "every trial diverged; try a lower lr");
    return best;
  }

  size_t Winner(int64_t job_id) const override { return Best(job_id).number() - 1; }

  v1::SweepSpec spec_;
  int64_t survivors_;
  int64_t side_by_side_ = 1;  // On one machine.
  int64_t at_once_ = 1;
  int64_t cores_ = 1;
};

void CompletePruning(v1::SweepSpec& spec, const std::vector<Recipe>& recipes) {
  Require(spec.has_prune_after() || !spec.has_keep(), "keep needs an epoch to prune after");
  if (!spec.has_prune_after()) return;
  if (!spec.has_keep()) spec.set_keep(kDefaultKeep);
  Require(spec.keep() > 0 && spec.keep() < 1, "keep must be between 0 and 1, not {}", spec.keep());
  int first = 1;
  int epochs = 1;
  for (const Recipe& recipe : recipes) {
    if (recipe.online) first = std::max(first, recipe.burn_in);
    epochs = std::max(epochs, recipe.epochs);
  }
  Require(spec.prune_after() >= first && spec.prune_after() < epochs,
          "pruning must come after epoch {} or a later one, and before the last ({}), not after {}",
          first, epochs, spec.prune_after());
}

}  // namespace

void Complete(v1::SweepSpec& spec, Store& store) {
  v1::TrainSpec& shared = *spec.mutable_training();
  Space space = spec.space().empty() ? DefaultSpace(shared.recipe()) : SpaceIn(spec);
  std::erase_if(space,
                [&](const SweepAxis& axis) { return shared.settings().contains(axis.setting); });
  FillIn(space, spec);

  // The recipe's own values need not suit the fixed settings, so it is completed as a trial.
  if (!shared.has_seed()) shared.set_seed(store.GetDataset(shared.dataset()).simulation().seed());
  shared = Runs(spec).front();
  const int patch =
      MakeRecipe(shared.recipe().empty() ? kDefaultRecipe : shared.recipe(), SettingsIn(shared))
          .patch;
  Complete(shared, store);
  for (const SweepAxis& axis : space) {
    // One that follows from the image's size must do so for each trial.
    if (axis.setting == "resize") (*shared.mutable_settings())["patch"] = std::to_string(patch);
  }
  for (const SweepAxis& axis : space) shared.mutable_settings()->erase(axis.setting);
  std::vector<Recipe> recipes;
  for (const v1::TrainSpec& run : Runs(spec))
    recipes.push_back(MakeRecipe(run.recipe(), SettingsIn(run)));
  const v1::Dataset dataset = store.GetDataset(shared.dataset());
  for (const Recipe& recipe : recipes)
    RequireModesLeft(recipe, dataset.side(), dataset.field_deg());
  RequireRankable(space, recipes.front());
  CompletePruning(spec, recipes);
}

std::unique_ptr<JobKind> SweepKind(const v1::SweepSpec& spec, const JobContext& context) {
  return std::make_unique<Sweep>(spec, context);
}

}  // namespace ksztau::server
