#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

namespace ksztau {

// The bytes of a .npy file. `shape` is such as "3, 16, 16".
template <typename T>
std::string Npy(const std::vector<T>& values, const std::string& shape,
                const std::string& type = "<f4") {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}\n", type, shape);
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header +
         std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

}  // namespace ksztau
