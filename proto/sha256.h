#pragma once

#include <filesystem>
#include <string>

namespace ksztau {

inline constexpr int64_t kMaxWeightsBytes = int64_t{2} << 30;

// In lower-case hex, which is how the API names weights. Throws std::system_error.
std::string Sha256OfFile(const std::filesystem::path& path);

}  // namespace ksztau
