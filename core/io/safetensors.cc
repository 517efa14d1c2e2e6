#include "core/io/safetensors.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <system_error>

#include "core/base/numeric.h"

namespace ksztau {
namespace {

constexpr const char* kMetadataKey = "__metadata__";
constexpr const char* kFormatKey = "ksztau_format";
constexpr const char* kVersionKey = "ksztau_format_version";
constexpr std::array<std::string_view, 5> kDTypeNames = {"F32", "F64", "I64", "F16", "BF16"};
constexpr std::array<size_t, 5> kDTypeBytes = {4, 8, 8, 2, 2};
constexpr uint64_t kMaxHeaderBytes = 16 << 20;

size_t ElementBytes(DType dtype) { return kDTypeBytes.at(static_cast<size_t>(dtype)); }

std::system_error LastError(std::string_view action, const std::filesystem::path& path) {
  return {errno, std::generic_category(), fmt::format("cannot {} {}", action, path.string())};
}

}  // namespace

void WriteSafetensors(const std::filesystem::path& path, FileFormat format, const Arrays& arrays,
                      Metadata metadata) {
  metadata[kFormatKey] = format.name;
  metadata[kVersionKey] = std::to_string(format.version);
  nlohmann::json header = {{kMetadataKey, metadata}};
  std::vector<std::span<const std::byte>> payload;
  size_t offset = 0;
  // Wide elements first, which aligns every array with no gaps.
  for (const size_t element_bytes : {8, 4, 2}) {
    for (const auto& [name, array] : arrays) {
      if (ElementBytes(array.dtype) != element_bytes) continue;
      header[name] = {{"dtype", kDTypeNames.at(static_cast<size_t>(array.dtype))},
                      {"shape", array.shape},
                      {"data_offsets", {offset, offset + array.bytes.size()}}};
      offset += array.bytes.size();
      payload.push_back(array.bytes);
    }
  }
  std::string text = header.dump();
  const auto header_bytes = RoundUp<uint64_t>(text.size(), 8);
  text.resize(header_bytes, ' ');
  payload.insert(payload.begin(),
                 {std::as_bytes(std::span(&header_bytes, 1)), std::as_bytes(std::span(text))});

  std::ofstream file(path, std::ios::binary);
  for (const std::span<const std::byte> bytes : payload) {
    file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  }
  file.close();
  if (!file) throw LastError("write", path);
}

SafetensorsFile::SafetensorsFile(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code problem;
  const size_t size = std::filesystem::file_size(path_, problem);
  if (problem) Refuse(problem.message());
  if (size < sizeof(uint64_t)) Refuse("it is cut short");
  const int descriptor = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw LastError("open", path_);
  void* memory = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  if (memory == MAP_FAILED) throw LastError("map", path_);
  mapping_.reset(memory, [size](void* mapped) { munmap(mapped, size); });

  try {
    ParseHeader({static_cast<const std::byte*>(memory), size});
  } catch (const nlohmann::json::exception&) {
    Refuse("its header is damaged");
  }
}

SafetensorsFile::SafetensorsFile(std::filesystem::path path, FileFormat expected)
    : SafetensorsFile(std::move(path)) {
  for (const auto& [name, array] : arrays_) {
    if (reinterpret_cast<uintptr_t>(array.bytes.data()) % ElementBytes(array.dtype) != 0) {
      Refuse(fmt::format("{} is not aligned", name));
    }
  }
  const std::string& text = Text(kVersionKey);
  int version = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), version).ec != std::errc()) {
    Refuse("its header is damaged");
  }
  if (Text(kFormatKey) != expected.name) Refuse(fmt::format("it is not a {}", expected.name));
  if (version > expected.version) {
    Refuse(fmt::format("it has format version {}, and this ksztau reads up to {}; upgrade it",
                       version, expected.version));
  }
}

void SafetensorsFile::ParseHeader(std::span<const std::byte> file) {
  uint64_t header_bytes = 0;
  std::memcpy(&header_bytes, file.data(), sizeof header_bytes);
  file = file.subspan(sizeof header_bytes);
  if (header_bytes > kMaxHeaderBytes) Refuse("it is not a safetensors file");
  if (header_bytes > file.size()) Refuse("it is cut short");
  const auto header = nlohmann::json::parse(
      std::string_view(reinterpret_cast<const char*>(file.data()), header_bytes));
  const std::span<const std::byte> data = file.subspan(header_bytes);

  for (const auto& [name, entry] : header.items()) {
    if (name == kMetadataKey) {
      entry.get_to(metadata_);
      continue;
    }
    const auto* dtype = std::ranges::find(kDTypeNames, entry.at("dtype").get<std::string>());
    if (dtype == kDTypeNames.end()) continue;
    ArrayView array{.dtype = static_cast<DType>(dtype - kDTypeNames.begin()),
                    .shape = entry.at("shape").get<std::vector<int64_t>>(),
                    .bytes = {}};
    const auto [begin, end] = entry.at("data_offsets").get<std::pair<uint64_t, uint64_t>>();
    if (begin > end || end > data.size()) Refuse("it is cut short");
    uint64_t bytes = ElementBytes(array.dtype);
    bool sound = true;
    for (const int64_t length : array.shape) {
      sound = sound && length >= 0 && !__builtin_mul_overflow(bytes, length, &bytes);
    }
    if (!sound || bytes != end - begin) {
      Refuse(fmt::format("the bytes of {} do not fit its shape", name));
    }
    array.bytes = data.subspan(begin, bytes);
    arrays_.emplace(name, std::move(array));
  }
}

const ArrayView& SafetensorsFile::Array(std::string_view name) const {
  const auto found = arrays_.find(name);
  if (found == arrays_.end()) Refuse(fmt::format("it lacks the array {}", name));
  return found->second;
}

const ArrayView& SafetensorsFile::Checked(std::string_view name, DType dtype,
                                          const std::vector<int64_t>& shape) const {
  const ArrayView& array = Array(name);
  if (array.dtype != dtype || array.shape != shape) {
    Refuse(fmt::format("{} should be {} of shape {}", name,
                       kDTypeNames.at(static_cast<size_t>(dtype)), shape));
  }
  return array;
}

const std::string& SafetensorsFile::Text(std::string_view key) const {
  const auto found = metadata_.find(key);
  if (found == metadata_.end()) Refuse(fmt::format("its metadata lacks {}", key));
  return found->second;
}

void SafetensorsFile::Refuse(std::string_view reason) const {
  throw UnreadableFile(path_, std::string(reason));
}

}  // namespace ksztau
