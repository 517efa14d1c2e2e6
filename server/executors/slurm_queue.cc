#include "server/executors/slurm_queue.h"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <random>
#include <ranges>
#include <set>

#include "core/io/files.h"
#include "server/store/job_log.h"

namespace ksztau::server {
namespace {

namespace fs = std::filesystem;

// The job's id, and then each element's task. An array without it was never submitted.
constexpr const char* kTasksFile = "tasks";
// Holds Slurm's id.
constexpr const char* kAcceptedFile = "accepted";

// In polls: how long squeue may be behind sbatch, as where a site caches it, and how long to wait
// when the user's limit on submitted jobs seems to be reached.
constexpr int kLongWait = 6;

}  // namespace

SlurmQueue::SlurmQueue(const DataFolder& folder, SlurmSettings settings,
                       std::function<void(int64_t)> on_gone)
    : folder_(&folder), settings_(std::move(settings)), on_gone_(std::move(on_gone)) {
  std::error_code none_yet;
  for (const fs::path& path : fs::directory_iterator(folder.SlurmArrays(), none_yet)) {
    const std::string name = path.filename();
    if (!name.starts_with("ksztau-")) continue;
    Array& array = arrays_[name];
    std::ifstream record(path / kTasksFile);
    record >> array.job_id;
    array.tasks.assign(std::istream_iterator<int64_t>(record), {});
    array.accepted = fs::exists(path / kAcceptedFile);
    array.needs_cancel = true;
    array.submitted = std::chrono::steady_clock::now();
  }
}

void SlurmQueue::Open() {
  thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
}

void SlurmQueue::Close() {
  thread_ = {};
  const std::scoped_lock lock(mutex_);
  closed_ = true;
}

std::vector<SlurmQueue::Key> SlurmQueue::Add(
    int64_t job_id, const std::vector<int64_t>& tasks, Resources share,
    const std::function<void(size_t, const AttemptFolder&)>& prepare) {
  // Other servers of this user have jobs with the same id.
  std::random_device entropy;
  const std::string name = fmt::format("ksztau-{}-{:08x}{:08x}", job_id, entropy(), entropy());
  std::vector<Key> keys;
  for (size_t index = 0; index < tasks.size(); ++index) {
    prepare(index, FolderOf(keys.emplace_back(name, index)));
  }
  PublishContents(folder_->SlurmArrays() / name / kTasksFile,
                  fmt::format("{}\n{}\n", job_id, fmt::join(tasks, " ")));
  const std::scoped_lock lock(mutex_);
  Array& array = arrays_[name];
  array.job_id = job_id;
  array.tasks = tasks;
  array.share = share;
  array.to_submit = true;
  if (const auto refused = refusals_.find(job_id); refused != refusals_.end()) {
    array.not_before =
        std::chrono::steady_clock::now() + settings_.poll * (refused->second > 0 ? 1 : kLongWait);
  }
  array.held = std::ssize(tasks);
  has_news_ = true;
  changed_.notify_all();
  return keys;
}

std::map<int64_t, SlurmQueue::Key> SlurmQueue::Adopt(int64_t job_id) {
  const std::scoped_lock lock(mutex_);
  refusals_.erase(job_id);
  std::map<int64_t, Key> keys;
  if (thread_.joinable()) return keys;
  for (auto& [name, array] : arrays_) {
    if (array.job_id != job_id) continue;
    for (size_t index = 0; index < array.tasks.size(); ++index) {
      const Key key{.array = name, .index = index};
      if (fs::exists(FolderOf(key).Assignment()) && keys.emplace(array.tasks[index], key).second) {
        ++array.held;
      }
    }
  }
  return keys;
}

void SlurmQueue::Release(const Key& key, bool will_end) {
  const std::scoped_lock lock(mutex_);
  if (closed_) return;
  // Without it, the element is not adopted, and does nothing if Slurm starts it again.
  std::error_code deleted_with_the_array;
  fs::remove(FolderOf(key).Assignment(), deleted_with_the_array);
  Array& array = arrays_.find(key.array)->second;
  array.needs_cancel |= !will_end;
  if (--array.held > 0) return;
  has_news_ = true;
  changed_.notify_all();
}

AttemptFolder SlurmQueue::FolderOf(const Key& key) const {
  return {.root = folder_->SlurmArrays() / key.array / std::to_string(key.index)};
}

SlurmQueue::Sighting SlurmQueue::Look(const Key& key) const {
  const std::scoped_lock lock(mutex_);
  const Array& array = arrays_.at(key.array);
  Sighting sighting{.element = {},
                    .accepted = array.accepted,
                    .refusal = array.refusal,
                    .refusals = refusals_.contains(array.job_id) ? refusals_.at(array.job_id) : 0,
                    .outage = outage_};
  if (array.listing) {
    sighting.missing = !array.listing->contains(key.index);
    if (!sighting.missing) sighting.element = array.listing->at(key.index);
  }
  return sighting;
}

int64_t SlurmQueue::held() const {
  const std::scoped_lock lock(mutex_);
  int64_t held = 0;
  for (const Array& array : arrays_ | std::views::values) held += array.held;
  return held;
}

bool SlurmQueue::IsCancelling(int64_t job_id) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(arrays_ | std::views::values, [&](const Array& array) {
    return array.job_id == job_id && array.IsCancelling();
  });
}

std::map<std::string, SlurmQueue::Array> SlurmQueue::Where(
    const std::function<bool(const Array&)>& wanted) const {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, Array> found;
  for (const auto& [name, array] : arrays_) {
    if (wanted(array)) found.emplace(name, array);
  }
  return found;
}

void SlurmQueue::Run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    try {
      CancelUnwanted(stop);
      SubmitNew(stop);
      Refresh(stop);
      DeleteEnded();
    } catch (const std::exception& error) {
      spdlog::error("cannot keep track of Slurm, and will try again: {}", error.what());
    }
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, settings_.poll, [this] { return has_news_; });
    has_news_ = false;
  }
}

void SlurmQueue::CancelUnwanted(const std::stop_token& stop) {
  for (const auto& [name, array] : Where(&Array::IsCancelling)) {
    try {
      slurm::Cancel(name, stop);
    } catch (const std::runtime_error& error) {
      spdlog::warn("cannot cancel {} yet: {}", name, error.what());
    }
  }
}

void SlurmQueue::SubmitNew(const std::stop_token& stop) {
  const auto now = std::chrono::steady_clock::now();
  const auto is_due = [&](const Array& array) {
    return array.to_submit && array.held > 0 && array.not_before <= now;
  };
  for (const auto& [name, due] : Where(is_due)) {
    const fs::path path = folder_->SlurmArrays() / name;
    std::string id;
    std::string refusal;
    try {
      id = slurm::Submit(path, due.tasks.size(), due.share, settings_, stop);
    } catch (const std::runtime_error& error) {
      refusal = error.what();
    }
    NoteInJobLog(*folder_, due.job_id,
                 refusal.empty()
                     ? fmt::format("Slurm has {} task{} as its job {}", due.tasks.size(),
                                   due.tasks.size() == 1 ? "" : "s", id)
                     : refusal);
    if (refusal.empty()) std::ofstream(path / kAcceptedFile) << id << '\n';
    const std::scoped_lock lock(mutex_);
    Array& array = arrays_.at(name);
    array.to_submit = false;
    array.submitted = std::chrono::steady_clock::now();
    array.accepted = refusal.empty();
    array.refusal = refusal;
  }
}

void SlurmQueue::Refresh(const std::stop_token& stop) {
  // Only this thread submits, so no array joins these while squeue runs.
  if (const std::scoped_lock lock(mutex_);
      std::ranges::all_of(arrays_ | std::views::values, &Array::to_submit)) {
    return;
  }
  std::map<std::string, slurm::Elements> listed;
  std::string outage;
  try {
    listed = slurm::List(stop);
  } catch (const std::runtime_error& error) {
    outage = error.what();
  }
  const std::scoped_lock lock(mutex_);
  if (outage != std::exchange(outage_, outage) && !outage.empty() && !stop.stop_requested()) {
    spdlog::warn("cannot see Slurm's queue, and will go on asking: {}", outage);
  }
  if (outage.empty()) TakeListing(std::move(listed));
}

void SlurmQueue::TakeListing(std::map<std::string, slurm::Elements> listed) {
  const auto surely_listed = std::chrono::steady_clock::now() - kLongWait * settings_.poll;
  std::set<int64_t> refused_jobs;
  std::set<int64_t> jobs_at_work;
  for (auto& [name, array] : arrays_) {
    if (array.to_submit) continue;
    // An sbatch that timed out may have worked. One that fails while squeue works has been refused.
    array.accepted |= listed.contains(name);
    if (array.accepted && array.held > 0) jobs_at_work.insert(array.job_id);
    if (!array.listing) {
      if (array.accepted && !listed.contains(name) && array.submitted > surely_listed) continue;
      if (array.accepted) refusals_.erase(array.job_id);
      if (!array.accepted && !array.refusal.empty()) refused_jobs.insert(array.job_id);
    }
    array.listing = std::move(listed[name]);
  }
  // Slurm has taken tasks like these, so that refusal will pass.
  for (const int64_t job : refused_jobs)
    refusals_[job] = jobs_at_work.contains(job) ? 0 : refusals_[job] + 1;
}

void SlurmQueue::DeleteEnded() {
  const auto has_ended = [](const Array& array) {
    return array.held == 0 &&
           (array.to_submit ||
            (array.listing &&
             std::ranges::all_of(*array.listing | std::views::values, &slurm::Element::HasEnded)));
  };
  for (const auto& [name, array] : Where(has_ended)) {
    if (!array.tasks.empty()) on_gone_(array.job_id);
    std::error_code cleared_at_next_start;
    fs::remove_all(folder_->SlurmArrays() / name, cleared_at_next_start);
    const std::scoped_lock lock(mutex_);
    arrays_.erase(name);
  }
}

}  // namespace ksztau::server
