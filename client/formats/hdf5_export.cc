#include "client/formats/hdf5_export.h"

#include <cstring>
#include <functional>

#include "client/error.h"
#include "client/formats/hdf5_common.h"

namespace ksztau::client {
namespace {

constexpr int kExportVersion = 1;

}  // namespace

struct Hdf5Export::File {
  HighFive::File hdf5;
  size_t count;
  size_t side;
  bool simulated;

  // Writes rows of an array that has `count` of them, and makes it at its first use.
  template <typename T>
  void WriteRows(const char* name, size_t first, size_t rows, std::vector<size_t> row_shape,
                 const std::vector<T>& values) {
    std::vector<size_t> shape = std::move(row_shape);
    shape.insert(shape.begin(), count);
    if (!hdf5.exist(name)) hdf5.createDataSet<T>(name, HighFive::DataSpace(shape));
    std::vector<size_t> offset(shape.size(), 0);
    offset[0] = first;
    shape[0] = rows;
    if (values.size() != HighFive::DataSpace(shape).getElementCount()) {
      throw Error(ExitCode::kFailed, fmt::format("the server sent {} in the wrong shape", name));
    }
    hdf5.getDataSet(name).select(offset, shape).write_raw(values.data());
  }
};

Hdf5Export::Hdf5Export(const std::string& path, const v1::Dataset& dataset,
                       const std::string& provenance)
    : file_(new File{.hdf5 = OpenHdf5(path, HighFive::File::Truncate),
                     .count = static_cast<size_t>(dataset.count()),
                     .side = static_cast<size_t>(dataset.side()),
                     .simulated = dataset.has_simulation()}) {
  HighFive::File& hdf5 = file_->hdf5;
  hdf5.createAttribute("format_version", kExportVersion);
  hdf5.createAttribute("tau_convention", dataset.tau_convention());
  hdf5.createAttribute(kProvenanceName, provenance);
  HighFive::DataSet maps = hdf5.createDataSet<float>(
      kMapsName, HighFive::DataSpace(file_->count, file_->side, file_->side));
  maps.createAttribute(kUnitsName, std::string(kFractionUnits));
  maps.createAttribute(kFieldName, dataset.field_deg());
}

Hdf5Export::~Hdf5Export() = default;

void Hdf5Export::Append(const v1::ReadDatasetResponse& batch) {
  using Map = v1::MapRecord;
  const size_t rows = batch.maps_size();
  const auto scalars = [&]<typename T>(const char* name, T (Map::*field)() const) {
    std::vector<T> values;
    values.reserve(rows);
    for (const Map& map : batch.maps()) values.push_back(std::invoke(field, map));
    file_->WriteRows(name, written_, rows, {}, values);
  };
  scalars(kTauName, &Map::tau);
  scalars(kSeedName, &Map::seed);
  if (file_->simulated) {
    scalars("zbar", &Map::zbar);
    scalars("alpha", &Map::alpha);
    scalars("k0", &Map::k0);
    scalars("b0", &Map::b0);
    scalars("zre_std", &Map::zre_std);
    scalars("density_std", &Map::density_std);
  }

  std::vector<float> pixels;
  std::vector<float> by_volume;
  std::vector<float> by_mass;
  std::vector<double> band_powers;
  for (const Map& map : batch.maps()) {
    const size_t added = map.ksz().size() / sizeof(float);
    pixels.resize(pixels.size() + added);
    std::memcpy(pixels.data() + pixels.size() - added, map.ksz().data(), added * sizeof(float));
    by_volume.insert(by_volume.end(), map.ionized_by_volume().begin(),
                     map.ionized_by_volume().end());
    by_mass.insert(by_mass.end(), map.ionized_by_mass().begin(), map.ionized_by_mass().end());
    band_powers.insert(band_powers.end(), map.band_powers().begin(), map.band_powers().end());
  }
  const std::vector<double> redshifts(batch.history_redshifts().begin(),
                                      batch.history_redshifts().end());
  file_->WriteRows(kMapsName, written_, rows, {file_->side, file_->side}, pixels);
  if (file_->simulated) {
    if (written_ == 0) file_->hdf5.createDataSet("redshift", redshifts);
    file_->WriteRows("ionized_by_volume", written_, rows, {redshifts.size()}, by_volume);
    file_->WriteRows("ionized_by_mass", written_, rows, {redshifts.size()}, by_mass);
  }
  const std::vector<double> edges(batch.band_edges().begin(), batch.band_edges().end());
  if (!edges.empty()) {
    if (written_ == 0) file_->hdf5.createDataSet("band_edges", edges);
    file_->WriteRows("band_powers", written_, rows, {edges.size() - 1}, band_powers);
  }
  written_ += batch.maps_size();
}

void Hdf5Export::Finish() {
  if (std::cmp_not_equal(written_, file_->count)) {
    throw Error(ExitCode::kFailed,
                fmt::format("the server sent {} of {} maps", written_, file_->count));
  }
  file_->hdf5.flush();
  file_.reset();
}

}  // namespace ksztau::client
