#include "client/formats/npy_maps.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <filesystem>

#include "client/error.h"

namespace ksztau::client {
namespace {

// The header is a Python dictionary of three known keys. Gives what follows `key`, from the first
// character of `openers` up to one of `closers`.
std::string_view HeaderValue(std::string_view header, std::string_view key,
                             std::string_view openers, std::string_view closers) {
  const size_t colon = header.find(':', header.find(key));
  const size_t open = header.find_first_of(openers, colon);
  const size_t close =
      open == std::string_view::npos ? open : header.find_first_of(closers, open + 1);
  if (close == std::string_view::npos) Reject("its .npy header is damaged");
  return header.substr(open, close - open);
}

void RequireLength(size_t needed, size_t found) {
  if (needed > found) Reject("it is cut short by {} bytes or more", needed - found);
}

class NpyMaps : public MapFile {
 public:
  explicit NpyMaps(const std::string& path) {
    const size_t size = std::filesystem::file_size(path);
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    void* memory = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (memory == MAP_FAILED) Reject("{}", std::strerror(errno));
    close(descriptor);
    mapping_.reset(memory, [size](void* mapped) { munmap(mapped, size); });
    data_ = {static_cast<const char*>(memory), size};

    header_ = NpyHeader::Parse(data_);
    RequireLength(header_.Describe(info_), size);
    data_.remove_prefix(header_.bytes);
  }

  std::vector<float> Read(int64_t first, int64_t count) override {
    return header_.type.ends_with('4') ? ReadAs<float>(first, count) : ReadAs<double>(first, count);
  }

 private:
  template <typename Number>
  std::vector<float> ReadAs(int64_t first, int64_t count) const {
    const int64_t height = info_.height;
    const int64_t width = info_.width;
    const bool big_endian = header_.type.starts_with('>');
    std::vector<float> pixels(count * height * width);
    auto pixel = pixels.begin();
    for (int64_t map = first; map < first + count; ++map) {
      for (int64_t y = 0; y < height; ++y) {
        for (int64_t x = 0; x < width; ++x) {
          const int64_t index = header_.fortran_order ? (x * height + y) * info_.count + map
                                                      : (map * height + y) * width + x;
          std::array<char, sizeof(Number)> bytes{};
          std::memcpy(bytes.data(), &data_[index * sizeof(Number)], sizeof(Number));
          if (big_endian) std::ranges::reverse(bytes);
          *pixel++ = static_cast<float>(std::bit_cast<Number>(bytes));
        }
      }
    }
    return pixels;
  }

  std::shared_ptr<void> mapping_;
  std::string_view data_;
  NpyHeader header_;
};

}  // namespace

NpyHeader NpyHeader::Parse(std::string_view start) {
  // The magic, two bytes of version, then the length of the text.
  const size_t length_at = kNpyMagic.size() + 2;
  RequireLength(length_at + 4, start.size());
  const size_t length_bytes = start[kNpyMagic.size()] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, &start[length_at], length_bytes);
  NpyHeader header;
  header.bytes = length_at + length_bytes + length;
  if (!start.starts_with(kNpyMagic) || header.bytes > kMaxNpyHeaderBytes)
    Reject("its .npy header is damaged");
  RequireLength(header.bytes, start.size());
  const std::string_view text = start.substr(length_at + length_bytes, length);
  header.type = HeaderValue(text, "descr", "'\"[", "'\"]").substr(1, 20);
  header.fortran_order = HeaderValue(text, "fortran_order", "TF", "e") == "Tru";
  for (const std::string_view side : absl::StrSplit(HeaderValue(text, "shape", "(", ")").substr(1),
                                                    ',', absl::SkipWhitespace())) {
    if (!absl::SimpleAtoi(side, &header.shape.emplace_back())) Reject("its .npy header is damaged");
  }
  return header;
}

bool NpyHeader::IsFloat() const {
  return type == "<f4" || type == "<f8" || type == ">f4" || type == ">f8";
}

size_t NpyHeader::Describe(MapInfo& info) const {
  if (!IsFloat()) Reject("its values have type {:?}, but maps must be float32 or float64", type);
  info.SetShape(shape);
  return bytes + (type[2] - '0') * info.count * info.height * info.width;
}

std::unique_ptr<MapFile> OpenNpyMaps(const std::string& path) {
  return std::make_unique<NpyMaps>(path);
}

}  // namespace ksztau::client
