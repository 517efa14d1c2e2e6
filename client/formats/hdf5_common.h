#pragma once

#include <highfive/highfive.hpp>
#include <string>

namespace ksztau::client {

// Names in an exported dataset. The first two are also those of the paper's authors.
inline constexpr const char* kMapsName = "/ksz_maps";
inline constexpr const char* kTauName = "/tau_values";
inline constexpr const char* kSeedName = "/seed";
inline constexpr const char* kProvenanceName = "dataset";
inline constexpr const char* kUnitsName = "units";
inline constexpr const char* kFieldName = "field_deg";
inline constexpr const char* kFractionUnits = "dT/T";

// Opens without file locking, which fails on the file systems of many clusters. HDF5's own error
// printing is turned off.
HighFive::File OpenHdf5(const std::string& path, HighFive::File::AccessMode mode);

}  // namespace ksztau::client
