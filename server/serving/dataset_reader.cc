#include "server/serving/dataset_reader.h"

#include <algorithm>
#include <optional>

#include "core/sky/band_powers.h"
#include "server/shared/open_maps.h"

namespace ksztau::server {
namespace {

constexpr int64_t kBytesPerMessage = 1 << 20;

v1::MapRecord ToApi(const StoredMap& map) {
  v1::MapRecord record;
  record.set_tau(map.tau);
  record.set_seed(map.spec.seed);
  if (map.ionized_by_volume.empty()) return record;
  record.set_zbar(map.spec.reionization.zbar);
  record.set_alpha(map.spec.reionization.alpha);
  record.set_k0(map.spec.reionization.k0_h_mpc);
  record.set_b0(map.spec.reionization.b0);
  record.set_zre_std(map.zre_std);
  record.set_density_std(map.density_std);
  record.mutable_ionized_by_volume()->Assign(map.ionized_by_volume.begin(),
                                             map.ionized_by_volume.end());
  record.mutable_ionized_by_mass()->Assign(map.ionized_by_mass.begin(), map.ionized_by_mass.end());
  return record;
}

}  // namespace

void ReadMaps(const v1::ReadDatasetRequest& request, const v1::Dataset& dataset,
              const DataFolder& folder, Predictor& predictor,
              const std::function<bool(const v1::ReadDatasetResponse&)>& send) {
  std::optional<BandPowers> bands;
  if (request.has_bands()) {
    const auto& edges = request.bands().edges();
    bands.emplace(dataset.side(), dataset.field_deg(), std::vector(edges.begin(), edges.end()));
  }
  const int64_t batch =
      std::max<int64_t>(1, kBytesPerMessage / ShardWriter::BytesPerMap(dataset.side()));
  // Plain pixels need not wait their turn among predictions.
  const auto run = [&](const std::function<void()>& work) {
    bands || dataset.has_observation() ? predictor.Run(work) : work();
  };
  std::unique_ptr<MapSet> maps;
  run([&] { maps = std::make_unique<MapSet>(OpenMaps(folder, dataset)); });
  const std::span<const double> redshifts = maps->history_redshifts();
  for (int64_t first = 0; first < maps->size(); first += batch) {
    v1::ReadDatasetResponse message;
    message.mutable_history_redshifts()->Assign(redshifts.begin(), redshifts.end());
    if (bands) message.mutable_band_edges()->Assign(bands->edges().begin(), bands->edges().end());
    run([&] {
      for (int64_t i = first; i < std::min(first + batch, maps->size()); ++i) {
        v1::MapRecord& record = *message.add_maps() = ToApi((*maps)[i]);
        if (request.without_pixels() && !bands) continue;
        const MapBatch pixels = maps->Pixels({&i, 1});
        if (!request.without_pixels()) record.set_ksz(pixels[0].data(), pixels[0].size_bytes());
        if (!bands) continue;
        const std::vector<double> powers = (*bands)(pixels[0]);
        record.mutable_band_powers()->Assign(powers.begin(), powers.end());
      }
    });
    if (!send(message)) return;
  }
}

}  // namespace ksztau::server
