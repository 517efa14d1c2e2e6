#include "client/formats/hdf5_common.h"

namespace ksztau::client {
namespace {

struct NoLocking {
  // NOLINTNEXTLINE(readability-identifier-naming): HighFive calls it by this name.
  static void apply(hid_t list) { H5Pset_file_locking(list, false, true); }
};

}  // namespace

HighFive::File OpenHdf5(const std::string& path, HighFive::File::AccessMode mode) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  HighFive::register_logging_callback([](auto&&...) {});
  HighFive::FileAccessProps access;
  access.add(NoLocking{});
  return HighFive::File(path, mode, access);
}

}  // namespace ksztau::client
