#include "client/formats/npz_maps.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/strip.h>
#include <fcntl.h>
#include <unistd.h>
#include <zip.h>

#include <cstring>
#include <filesystem>

#include "client/error.h"
#include "client/formats/npy_maps.h"

namespace ksztau::client {
namespace {

using Archive = std::unique_ptr<zip_t, void (*)(zip_t*)>;

// One .npy file of the archive, read from its start.
class Member {
 public:
  Member(zip_t* archive, const std::string& part)
      : file_(zip_fopen(archive, (part.substr(1) + ".npy").c_str(), 0), zip_fclose) {
    if (!file_) Reject("it has no readable array {}", part);
  }

  // Shorter only at the end.
  std::string Read(size_t bytes) {
    std::string data(bytes, '\0');
    const zip_int64_t read = zip_fread(file_.get(), data.data(), bytes);
    if (read < 0) Reject("it is damaged: {}", zip_file_strerror(file_.get()));
    data.resize(read);
    return data;
  }

  NpyHeader ReadHeader() { return NpyHeader::Parse(Read(kMaxNpyHeaderBytes)); }

 private:
  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file_;
};

std::string FindMaps(zip_t* archive) {
  std::vector<std::string> parts;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
    const char* found = zip_get_name(archive, i, 0);
    std::string_view name = found != nullptr ? found : "";
    if (!absl::ConsumeSuffix(&name, ".npy")) continue;
    const std::string part = fmt::format("/{}", name);
    const NpyHeader header = Member(archive, part).ReadHeader();
    if (header.IsFloat() && CouldBeMaps(header.shape)) parts.push_back(part);
  }
  return OnlyCandidate(parts, "float32 or float64 array");
}

class NpzMaps : public MapFile {
 public:
  NpzMaps(Archive archive, const std::string& part)
      : archive_(std::move(archive)),
        part_(part.empty() ? FindMaps(archive_.get()) : part),
        bytes_(Member(archive_.get(), part_).ReadHeader().Describe(info_)) {}

  std::vector<float> Read(int64_t first, int64_t count) override {
    if (!unpacked_) Unpack();
    return unpacked_->Read(first, count);
  }

 private:
  // A stack in Fortran's order cannot be read from front to back, and the checksum comes last.
  void Unpack() {
    constexpr size_t kPieceBytes = 1 << 20;
    const std::string folder = std::filesystem::temp_directory_path();
    const auto require = [&](bool succeeded) {
      if (!succeeded)
        Reject("cannot unpack it into {}: {}; set TMPDIR", folder, std::strerror(errno));
    };
    std::string name = folder + "/ksztau-XXXXXX";
    const int descriptor = mkostemp(name.data(), O_CLOEXEC);
    require(descriptor >= 0);
    unlink(name.c_str());
    const absl::Cleanup tidy = [&] { close(descriptor); };
    Member member(archive_.get(), part_);
    size_t written = 0;
    for (std::string piece; !(piece = member.Read(kPieceBytes)).empty();) {
      written += piece.size();
      if (written > bytes_) Reject("{} is longer than its shape says", part_);
      errno = ENOSPC;  // What a short write means.
      require(write(descriptor, piece.data(), piece.size()) == std::ssize(piece));
    }
    unpacked_ = OpenNpyMaps(fmt::format("/proc/self/fd/{}", descriptor));
  }

  Archive archive_;
  std::string part_;
  size_t bytes_;
  std::unique_ptr<MapFile> unpacked_;
};

}  // namespace

std::unique_ptr<MapFile> OpenNpzMaps(const std::string& path, const std::string& part) {
  Archive archive(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard);
  if (!archive) Reject("it is a .npz file that is cut short or damaged");
  return std::make_unique<NpzMaps>(std::move(archive), part);
}

}  // namespace ksztau::client
