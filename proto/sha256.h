#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace ksztau {

inline constexpr int64_t kMaxUploadBytes = int64_t{2} << 30;

// In lower-case hex, which is how the API names weights. Throws std::system_error.
std::string Sha256OfFile(const std::filesystem::path& path);

// 63 bits of the SHA-256.
uint64_t Fingerprint(std::span<const std::byte> bytes);

}  // namespace ksztau
