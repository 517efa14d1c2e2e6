#include "client/formats/hdf5_maps.h"

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <numbers>
#include <ranges>

#include "client/error.h"
#include "client/formats/hdf5_common.h"

namespace ksztau::client {
namespace {

constexpr const char* kRunMapName = "/data/ksz_map";
constexpr const char* kRunTauFile = "pk_arrays.hdf5";
constexpr const char* kRunTauName = "/header/tau";
constexpr const char* kRunFieldName = "/header/theta_max_ksz";  // In radians.

bool IsFloat(const HighFive::DataSet& dataset) {
  return dataset.getDataType().getClass() == HighFive::DataTypeClass::Float;
}

// H5Ovisit follows no soft or external link, and survives cycles.
std::vector<std::string> DatasetNames(const HighFive::File& file) {
  std::vector<std::string> names;
  const auto visit = [](hid_t, const char* name, const H5O_info2_t* info, void* found) {
    if (info->type == H5O_TYPE_DATASET) {
      static_cast<std::vector<std::string>*>(found)->push_back(std::string("/") + name);
    }
    return 0;
  };
  if (H5Ovisit3(file.getId(), H5_INDEX_NAME, H5_ITER_INC, visit, &names, H5O_INFO_BASIC) < 0) {
    Reject("it is damaged");
  }
  return names;
}

std::string FindMaps(const HighFive::File& file) {
  for (const char* known : {kMapsName, kRunMapName}) {
    if (file.exist(known)) return known;
  }
  std::vector<std::string> names = DatasetNames(file);
  std::erase_if(names, [&](const std::string& name) {
    const HighFive::DataSet dataset = file.getDataSet(name);
    return !IsFloat(dataset) || !CouldBeMaps(dataset.getDimensions());
  });
  return OnlyCandidate(names, "floating-point dataset");
}

// HDF5 reads what is missing as zeros, and would fetch data from files that the user did not name.
HighFive::DataSet OpenWhole(const HighFive::File& file, const std::string& name) {
  if (!file.exist(name)) Reject("it has no dataset {}", name);
  HighFive::DataSet dataset = file.getDataSet(name);
  const HighFive::DataSetCreateProps creation = dataset.getCreatePropertyList();
  if (dataset.getFile().getName() != file.getName() ||
      H5Pget_layout(creation.getId()) == H5D_VIRTUAL ||
      H5Pget_external_count(creation.getId()) != 0) {
    Reject("{} points into another file; pass that file instead", name);
  }
  H5D_space_status_t written = H5D_SPACE_STATUS_ERROR;
  H5Dget_space_status(dataset.getId(), &written);
  if (written != H5D_SPACE_STATUS_ALLOCATED && dataset.getElementCount() > 0) {
    Reject("{} was not written in full", name);
  }
  return dataset;
}

// The dataset's, or else the file's.
template <typename Value>
std::optional<Value> Attribute(const HighFive::DataSet& dataset, const char* name) {
  const bool own = dataset.hasAttribute(name);
  if (!own && !dataset.getFile().hasAttribute(name)) return std::nullopt;
  const HighFive::Attribute attribute =
      own ? dataset.getAttribute(name) : dataset.getFile().getAttribute(name);
  constexpr bool kText = std::is_same_v<Value, std::string>;
  if (attribute.getSpace().getElementCount() != 1 ||
      (attribute.getDataType().getClass() == HighFive::DataTypeClass::String) != kText) {
    Reject("its attribute {} must be one {}", name, kText ? "string" : "number");
  }
  return attribute.read<Value>();
}

// An export describes its dataset. Another program's attribute of that name means nothing.
void ReadProvenance(const HighFive::Attribute& attribute, MapInfo& info) {
  if (attribute.getDataType().getClass() != HighFive::DataTypeClass::String ||
      attribute.getSpace().getElementCount() != 1)
    return;
  const auto dataset = nlohmann::json::parse(attribute.read<std::string>(), nullptr, false);
  for (const char* origin : {"simulation", "imported"}) {
    const auto choice = [&](const char* key) {
      const bool stated = dataset.contains(origin) && dataset[origin].contains(key) &&
                          dataset[origin][key].is_string();
      return stated ? absl::AsciiStrToUpper(
                          fmt::format("{}_{}", key, dataset[origin][key].get<std::string>()))
                    : "";
    };
    std::ignore = v1::TauConvention_Parse(choice("tau_convention"), &info.tau_convention);
    std::ignore = v1::Geometry_Parse(choice("geometry"), &info.geometry);
  }
}

class Hdf5Maps : public MapFile {
 public:
  Hdf5Maps(const HighFive::File& file, const std::string& name) : dataset_(OpenWhole(file, name)) {
    if (!IsFloat(dataset_)) Reject("{} does not hold floating-point numbers", name);
    info_.SetShape(dataset_.getDimensions());
    info_.units = Attribute<std::string>(dataset_, kUnitsName);
    info_.field_deg = Attribute<double>(dataset_, kFieldName);
    info_.authors_layout = name == kMapsName;
    if (info_.authors_layout) {
      info_.true_tau = ForEachMap<double>(file, kTauName);
      info_.seeds = ForEachMap<uint64_t>(file, kSeedName);
      if (file.hasAttribute(kProvenanceName))
        ReadProvenance(file.getAttribute(kProvenanceName), info_);
    }
    if (name == kRunMapName && file.exist(kRunFieldName)) {
      if (!info_.units) info_.units = kFractionUnits;
      info_.tau_file = std::filesystem::path(file.getName()).replace_filename(kRunTauFile);
      info_.field_deg = OpenWhole(file, kRunFieldName).read<double>() * 180 / std::numbers::pi;
    }
  }

  std::vector<float> Read(int64_t first, int64_t count) override {
    std::vector<size_t> shape = dataset_.getDimensions();
    std::vector<size_t> offset(shape.size(), 0);
    if (shape.size() == 3) {
      offset[0] = first;
      shape[0] = count;
    }
    std::vector<float> pixels(count * info_.height * info_.width);
    try {
      dataset_.select(offset, shape).read_raw(pixels.data());
    } catch (const HighFive::Exception&) {
      Reject(
          "its maps cannot be read: they are damaged, or compressed with something other than gzip "
          "or szip");
    }
    return pixels;
  }

 private:
  template <typename Value>
  std::vector<Value> ForEachMap(const HighFive::File& file, const char* name) const {
    if (!file.exist(name)) return {};
    const HighFive::DataSet dataset = OpenWhole(file, name);
    if (std::cmp_not_equal(dataset.getElementCount(), info_.count)) {
      // One seed for the whole file says nothing of boxes.
      if (std::is_integral_v<Value>) return {};
      Reject("it has {} maps but {} values in {}", info_.count, dataset.getElementCount(), name);
    }
    std::vector<Value> values(info_.count);
    dataset.read_raw(values.data());
    return values;
  }

  HighFive::DataSet dataset_;
};

}  // namespace

std::unique_ptr<MapFile> OpenHdf5Maps(const std::string& path, const std::string& dataset) {
  try {
    const HighFive::File file = OpenHdf5(path, HighFive::File::ReadOnly);
    return std::make_unique<Hdf5Maps>(file, dataset.empty() ? FindMaps(file) : dataset);
  } catch (const HighFive::Exception& error) {
    if (H5Fis_accessible(path.c_str(), H5P_DEFAULT) == 0) {
      Reject("it is not an HDF5, FITS, .npy or .npz file");
    }
    Reject("HDF5 cannot read it: {}", error.what());
  }
}

double ReadRunTau(const std::string& path) {
  try {
    return OpenWhole(OpenHdf5(path, HighFive::File::ReadOnly), kRunTauName).read<double>();
  } catch (const std::exception&) {
    Reject("cannot read one number from {} in {}; pass τ with --labels", kRunTauName, path);
  }
}

}  // namespace ksztau::client
