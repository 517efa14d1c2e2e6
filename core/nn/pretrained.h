#pragma once

#include <filesystem>

#include "core/nn/swin.h"

namespace ksztau {

// Sets every weight from a safetensors file: see MatchLayout. The transformer then treats an image
// as the file's does one whose three colours are all that image.
void LoadPretrained(const std::filesystem::path& path, Swin& swin);

}  // namespace ksztau
