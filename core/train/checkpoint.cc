#include "core/train/checkpoint.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/io/files.h"

namespace ksztau {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EpochRecord, epoch, training_loss, validation_loss,
                                   learning_rate)

namespace {

constexpr FileFormat kCheckpointFormat{.name = "checkpoint", .version = 1};
constexpr std::chrono::seconds kLeastInterval{2};
// Keeps the writing to a fiftieth of the time.
constexpr int kWorkPerWrite = 50;

// What must agree for a checkpoint to be of use. A rebuild, or a move to other cores, only changes
// the rounding.
std::string RunOf(const ModelCard& card) {
  return nlohmann::json{card.settings, card.seed, card.dataset, card.training_maps}.dump();
}

}  // namespace

Checkpoint::Checkpoint(std::filesystem::path path, const ModelCard& card, Tensors state)
    : path_(std::move(path)),
      run_(RunOf(card)),
      state_(std::move(state)),
      due_(Clock::now() + kLeastInterval) {}

std::vector<EpochRecord> Checkpoint::Restore() const {
  std::vector<EpochRecord> curve;
  try {
    const SafetensorsFile file(path_, kCheckpointFormat);
    if (file.Text("run") != run_) return {};
    nlohmann::json::parse(file.Text("curve")).get_to(curve);
    ReadTensors(file, state_);
  } catch (const std::exception&) {
    return {};
  }
  return curve;
}

void Checkpoint::Save(const std::vector<EpochRecord>& curve) {
  if (path_.empty()) return;
  const Clock::time_point start = Clock::now();
  PublishWith(path_, [&](const std::filesystem::path& partial) {
    WriteTensors(partial, kCheckpointFormat, state_,
                 {{"run", run_}, {"curve", nlohmann::json(curve).dump()}});
  });
  due_ = start + std::max<Clock::duration>(kLeastInterval, kWorkPerWrite * (Clock::now() - start));
}

}  // namespace ksztau
