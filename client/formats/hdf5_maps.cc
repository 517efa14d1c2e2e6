#include "client/formats/hdf5_maps.h"

#include <fmt/ranges.h>

#include <numbers>
#include <ranges>

#include "client/error.h"
#include "client/formats/hdf5_common.h"

namespace ksztau::client {
namespace {

constexpr const char* kRunMapName = "/data/ksz_map";
constexpr const char* kRunFieldName = "/header/theta_max_ksz";  // In radians.

bool IsFloat(const HighFive::DataSet& dataset) {
  return dataset.getDataType().getClass() == HighFive::DataTypeClass::Float;
}

bool CouldBeMaps(const HighFive::DataSet& dataset) {
  constexpr size_t kMinSide = 16;
  const std::vector<size_t> shape = dataset.getDimensions();
  return IsFloat(dataset) && (shape.size() == 2 || shape.size() == 3) && shape.back() >= kMinSide &&
         shape[shape.size() - 2] >= kMinSide;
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
  std::erase_if(names,
                [&](const std::string& name) { return !CouldBeMaps(file.getDataSet(name)); });
  if (names.empty()) Reject("it holds no floating-point dataset of shape (H, W) or (N, H, W)");
  if (names.size() > 1) {
    Reject("it holds several maps, such as {:?} and {:?}; choose one as FILE:{}", names[0],
           names[1], names[0]);
  }
  return names.front();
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

template <typename Value>
std::optional<Value> Attribute(const HighFive::DataSet& dataset, const char* name) {
  if (!dataset.hasAttribute(name)) return std::nullopt;
  const HighFive::Attribute attribute = dataset.getAttribute(name);
  constexpr bool kText = std::is_same_v<Value, std::string>;
  if (attribute.getSpace().getElementCount() != 1 ||
      (attribute.getDataType().getClass() == HighFive::DataTypeClass::String) != kText) {
    Reject("its attribute {} must be one {}", name, kText ? "string" : "number");
  }
  return attribute.read<Value>();
}

class Hdf5Maps : public MapFile {
 public:
  Hdf5Maps(const HighFive::File& file, const std::string& name) : dataset_(OpenWhole(file, name)) {
    if (!IsFloat(dataset_)) Reject("{} does not hold floating-point numbers", name);
    info_.SetShape(dataset_.getDimensions());
    info_.units = Attribute<std::string>(dataset_, kUnitsName);
    info_.field_deg = Attribute<double>(dataset_, kFieldName);
    info_.authors_layout = name == kMapsName;
    if (info_.authors_layout && file.exist(kTauName)) {
      const HighFive::DataSet tau = OpenWhole(file, kTauName);
      if (std::cmp_not_equal(tau.getElementCount(), info_.count)) {
        Reject("it has {} maps but {} values in {}", info_.count, tau.getElementCount(), kTauName);
      }
      info_.true_tau.resize(info_.count);
      tau.read_raw(info_.true_tau.data());
    }
    if (name == kRunMapName && file.exist(kRunFieldName)) {
      if (!info_.units) info_.units = kFractionUnits;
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
  HighFive::DataSet dataset_;
};

}  // namespace

std::unique_ptr<MapFile> OpenHdf5Maps(const std::string& path, const std::string& dataset) {
  try {
    const HighFive::File file = OpenHdf5(path, HighFive::File::ReadOnly);
    return std::make_unique<Hdf5Maps>(file, dataset.empty() ? FindMaps(file) : dataset);
  } catch (const HighFive::Exception& error) {
    if (H5Fis_accessible(path.c_str(), H5P_DEFAULT) == 0) {
      Reject("it is neither an HDF5 nor a .npy file");
    }
    Reject("HDF5 cannot read it: {}", error.what());
  }
}

}  // namespace ksztau::client
