#include "core/train/token_cache.h"

#include <fmt/format.h>

#include "core/io/tensors.h"

namespace ksztau {
namespace {

constexpr FileFormat kCacheFormat{.name = "token cache", .version = 1};

std::string ArrayName(int cut) { return fmt::format("after_{}_steps", cut); }

}  // namespace

void TokenCache::WritePart(const std::filesystem::path& path, const MapSet& maps,
                           std::span<const int64_t> indices, const std::set<int>& cuts,
                           const NetworkImpl& network) {
  const at::NoGradGuard no_gradients;
  const int views = network.recipe().views;
  const int64_t count = std::ssize(indices);
  Tensors tensors = {{"maps", at::tensor(at::IntArrayRef(indices.data(), indices.size()))}};
  const int64_t batch = InferenceBatch(maps.side(), views, network.device());
  for (int64_t first = 0; first < count; first += batch) {
    const int64_t size = std::min(batch, count - first);
    at::Tensor values =
        network.Views(network.Filtered(StackMicrokelvin(maps.Pixels(indices.subspan(first, size)),
                                                        maps.side(), network.device())),
                      0, views);
    int done = 0;
    for (const int cut : cuts) {
      values = network.swin().Run(values, std::exchange(done, cut), cut);
      const at::Tensor by_map = values.unflatten(0, {views, size}).transpose(0, 1);
      at::Tensor& all = tensors[ArrayName(cut)];
      if (!all.defined()) {
        std::vector<int64_t> shape = by_map.sizes().vec();
        shape[0] = count;
        all = at::empty(shape);
      }
      all.narrow(0, first, size).copy_(by_map);
    }
  }
  WriteTensors(path, kCacheFormat, tensors, {});
}

TokenCache::TokenCache(std::span<const std::filesystem::path> parts, int cut) : cut_(cut) {
  for (const std::filesystem::path& path : parts) {
    const SafetensorsFile& file = files_.emplace_back(path, kCacheFormat);
    int64_t row = 0;
    for (const int64_t map : file.Values<int64_t>("maps", file.Array("maps").shape)) {
      by_map_[map] = TensorIn(file, ArrayName(cut))[row++];
    }
  }
}

at::Tensor TokenCache::Tokens(std::span<const int64_t> maps, int first_view, int view_count) const {
  std::vector<at::Tensor> rows;
  for (int view = first_view; view < first_view + view_count; ++view) {
    for (const int64_t map : maps) rows.push_back(by_map_.at(map)[view]);
  }
  return at::stack(rows);
}

}  // namespace ksztau
