#pragma once

#include <string>
#include <vector>

#include "ksztau/v1/model.pb.h"

namespace ksztau::client {

// A sweep's space, from TOML with lines such as `lr = { log = [1e-6, 1e-4] }`. Throws Error.
std::vector<v1::Axis> ReadSpace(const std::string& path);

}  // namespace ksztau::client
