#include "server/serving/pixels.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>

#include "core/base/error.h"
#include "core/cosmo/cosmology.h"

namespace ksztau::server {
namespace {

float FractionPerUnit(v1::Units units) {
  switch (units) {
    case v1::UNITS_MICROKELVIN:
      return static_cast<float>(1e-6 / kCmbTemperatureK);
    case v1::UNITS_KELVIN:
      return static_cast<float>(1 / kCmbTemperatureK);
    case v1::UNITS_FRACTION:
      return 1;
    default:
      throw InvalidInput("the request does not give the maps' units");
  }
}

// Returns whether all are finite. A test for each pixel would not vectorise.
bool ScaleInto(const char* bytes, float scale, std::span<float> map) {
  float* pixels = map.data();
  std::memcpy(pixels, bytes, map.size_bytes());
  float zero_unless_bad = 0;
#pragma omp simd reduction(+ : zero_unless_bad)
  for (size_t i = 0; i < map.size(); ++i) zero_unless_bad += 0 * (pixels[i] *= scale);
  return zero_unless_bad == 0;
}

[[noreturn]] void RefuseNotFinite(std::span<const float> map, int64_t index, int width) {
  const auto bad = [](float pixel) { return !std::isfinite(pixel); };
  const auto count = std::ranges::count_if(map, bad);
  const auto first = std::ranges::find_if(map, bad) - map.begin();
  throw InvalidInput(
      fmt::format("map {} has NaN or infinite pixels: {}, the first at row {}, column {}", index,
                  count, first / width, first % width));
}

}  // namespace

std::vector<float> ReadPixels(std::string_view bytes, v1::Units units, int side,
                              int64_t first_index) {
  const size_t map_pixels = static_cast<size_t>(side) * side;
  Require(!bytes.empty() && bytes.size() % (map_pixels * sizeof(float)) == 0,
          "{} bytes are not a whole number of {} × {} float32 maps", bytes.size(), side, side);
  std::vector<float> pixels(bytes.size() / sizeof(float));
  const float scale = FractionPerUnit(units);
  for (size_t first = 0; first < pixels.size(); first += map_pixels, ++first_index) {
    const std::span<float> map(&pixels[first], map_pixels);
    if (!ScaleInto(&bytes[first * sizeof(float)], scale, map))
      RefuseNotFinite(map, first_index, side);
  }
  return pixels;
}

}  // namespace ksztau::server
