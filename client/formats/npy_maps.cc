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

    const int version = static_cast<unsigned char>(Take(kNpyMagic.size() + 2)[kNpyMagic.size()]);
    const std::string_view length_bytes = Take(version == 1 ? 2 : 4);
    uint32_t length = 0;
    std::memcpy(&length, length_bytes.data(), length_bytes.size());
    ParseHeader(Take(length));
    data_ = Take(element_bytes_ * info_.count * info_.height * info_.width);
  }

  std::vector<float> Read(int64_t first, int64_t count) override {
    return element_bytes_ == sizeof(float) ? ReadAs<float>(first, count)
                                           : ReadAs<double>(first, count);
  }

 private:
  std::string_view Take(size_t bytes) {
    if (bytes > data_.size()) Reject("it is cut short by {} bytes or more", bytes - data_.size());
    const std::string_view taken = data_.substr(0, bytes);
    data_.remove_prefix(bytes);
    return taken;
  }

  void ParseHeader(std::string_view header) {
    const std::string_view type = HeaderValue(header, "descr", "'\"[", "'\"]").substr(1);
    if (type != "<f4" && type != "<f8" && type != ">f4" && type != ">f8") {
      Reject("its values have type {:?}, but maps must be float32 or float64", type.substr(0, 20));
    }
    big_endian_ = type[0] == '>';
    element_bytes_ = type[2] - '0';
    fortran_order_ = HeaderValue(header, "fortran_order", "TF", "e") == "Tru";
    std::vector<uint64_t> shape;
    for (const std::string_view length : absl::StrSplit(
             HeaderValue(header, "shape", "(", ")").substr(1), ',', absl::SkipWhitespace())) {
      if (!absl::SimpleAtoi(length, &shape.emplace_back())) Reject("its .npy header is damaged");
    }
    info_.SetShape(shape);
  }

  template <typename Number>
  std::vector<float> ReadAs(int64_t first, int64_t count) const {
    const int64_t height = info_.height;
    const int64_t width = info_.width;
    std::vector<float> pixels(count * height * width);
    auto pixel = pixels.begin();
    for (int64_t map = first; map < first + count; ++map) {
      for (int64_t y = 0; y < height; ++y) {
        for (int64_t x = 0; x < width; ++x) {
          const int64_t index = fortran_order_ ? (x * height + y) * info_.count + map
                                               : (map * height + y) * width + x;
          std::array<char, sizeof(Number)> bytes{};
          std::memcpy(bytes.data(), &data_[index * sizeof(Number)], sizeof(Number));
          if (big_endian_) std::ranges::reverse(bytes);
          *pixel++ = static_cast<float>(std::bit_cast<Number>(bytes));
        }
      }
    }
    return pixels;
  }

  std::shared_ptr<void> mapping_;
  std::string_view data_;
  size_t element_bytes_ = 0;
  bool big_endian_ = false;
  bool fortran_order_ = false;
};

}  // namespace

std::unique_ptr<MapFile> OpenNpyMaps(const std::string& path) {
  return std::make_unique<NpyMaps>(path);
}

}  // namespace ksztau::client
