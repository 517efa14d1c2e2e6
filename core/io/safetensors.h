#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace ksztau {

enum class DType : uint8_t {
  kF32,
  kF64,
  kI64,
  kF16,
  kBF16
};  // Only others' files hold the last two.

template <typename T>
constexpr DType DTypeOf() {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double> ||
                std::is_same_v<T, int64_t>);
  if (std::is_same_v<T, float>) return DType::kF32;
  return std::is_same_v<T, double> ? DType::kF64 : DType::kI64;
}

// A row-major array in memory that someone else owns.
struct ArrayView {
  DType dtype = DType::kF32;
  std::vector<int64_t> shape;
  std::span<const std::byte> bytes;

  template <typename T>
  static ArrayView Of(const std::vector<T>& values, const std::vector<int64_t>& shape) {
    return {.dtype = DTypeOf<T>(), .shape = shape, .bytes = std::as_bytes(std::span(values))};
  }
};

using Arrays = std::map<std::string, ArrayView, std::less<>>;
using Metadata = std::map<std::string, std::string, std::less<>>;

// What a file of ksztau's holds, and in which layout.
struct FileFormat {
  std::string_view name;
  int version;
};

// Writes in place: making the file appear whole is up to the caller.
void WriteSafetensors(const std::filesystem::path& path, FileFormat format, const Arrays& arrays,
                      Metadata metadata = {});

class UnreadableFile : public std::runtime_error {
 public:
  UnreadableFile(const std::filesystem::path& path, const std::string& reason)
      : std::runtime_error("cannot read " + path.string() + ": " + reason), reason_(reason) {}

  const char* reason() const { return reason_.what(); }

 private:
  std::runtime_error reason_;  // Unlike a string, it is copied without throwing.
};

// A safetensors file mapped into memory, so that only what is used is read. Views last as long as
// the object or a copy of it. A damaged file throws UnreadableFile.
class SafetensorsFile {
 public:
  // Refuses another format, and a version later than `expected`'s.
  SafetensorsFile(std::filesystem::path path, FileFormat expected);

  // Another program's file. Arrays of other types are left out, and the rest may be unaligned.
  explicit SafetensorsFile(std::filesystem::path path);

  const Arrays& arrays() const { return arrays_; }
  const ArrayView& Array(std::string_view name) const;
  bool HasText(std::string_view key) const { return metadata_.contains(key); }
  const std::string& Text(std::string_view key) const;

  template <typename T>
  std::span<const T> Values(std::string_view name, const std::vector<int64_t>& shape) const {
    const std::span<const std::byte> bytes = Checked(name, DTypeOf<T>(), shape).bytes;
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }
  const ArrayView& Checked(std::string_view name, DType dtype,
                           const std::vector<int64_t>& shape) const;

 private:
  void ParseHeader(std::span<const std::byte> file);
  [[noreturn]] void Refuse(std::string_view reason) const;

  std::filesystem::path path_;
  std::shared_ptr<void> mapping_;
  Arrays arrays_;
  Metadata metadata_;
};

}  // namespace ksztau
