#include "core/train/checkpoint.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/io/files.h"

namespace ksztau {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OnlineRecord, log_evidence, noise, prior_precisions)

namespace {

constexpr FileFormat kCheckpointFormat{.name = "checkpoint", .version = 1};
constexpr std::chrono::seconds kLeastInterval{2};
// Keeps the writing to a fiftieth of the time.
constexpr int kWorkPerWrite = 50;

nlohmann::json ToJson(const Curve& curve) {
  nlohmann::json rows = nlohmann::json::array();
  for (const auto& [epoch, training_loss, validation_loss, learning_rate, online] : curve) {
    rows.push_back({epoch, training_loss, validation_loss, learning_rate});
    if (online) rows.back().push_back(*online);
  }
  return rows;
}

Curve ToCurve(const nlohmann::json& rows) {
  Curve curve;
  for (const nlohmann::json& row : rows) {
    curve.push_back({.epoch = row.at(0),
                     .training_loss = row.at(1),
                     .validation_loss = row.at(2),
                     .learning_rate = row.at(3)});
    if (row.size() > 4) curve.back().online = row[4].get<OnlineRecord>();
  }
  return curve;
}

}  // namespace

Checkpoint::Checkpoint(std::filesystem::path path, std::string run, State state)
    : path_(std::move(path)),
      run_(std::move(run)),
      state_(std::move(state)),
      due_(Clock::now() + kLeastInterval) {}

Curve Checkpoint::Restore() const {
  Curve curve;
  try {
    const SafetensorsFile file(path_, kCheckpointFormat);
    if (file.Text("run") != run_) return {};
    curve = ToCurve(nlohmann::json::parse(file.Text("curve")));
    ReadTensors(file, state_(curve));
  } catch (const std::exception&) {
    return {};
  }
  return curve;
}

void Checkpoint::Save(const Curve& curve) {
  if (path_.empty()) return;
  const Clock::time_point start = Clock::now();
  PublishWith(path_, [&](const std::filesystem::path& partial) {
    WriteTensors(partial, kCheckpointFormat, state_(curve),
                 {{"run", run_}, {"curve", ToJson(curve).dump()}});
  });
  due_ = start + std::max<Clock::duration>(kLeastInterval, kWorkPerWrite * (Clock::now() - start));
}

}  // namespace ksztau
