#include "server/serving/resident_models.h"

#include <malloc.h>

#include <algorithm>

#include "core/train/footprint.h"

namespace ksztau::server {
namespace {

// The weights, their packed copies and the head's factors, a few tables of a map's size, and for an
// exact posterior a few matrices.
int64_t BytesOnceLoaded(const std::filesystem::path& file) {
  const ModelCard card = Model::LoadCard(file);
  const int64_t size = card.full_posterior
                           ? FullPosteriorSize(MakeRecipe(card.recipe_name, card.settings),
                                               card.side, card.training_maps)
                           : 0;
  return 3 * static_cast<int64_t>(std::filesystem::file_size(file)) +
         32 * int64_t{card.side} * card.side + 10 * (8 * size * size);
}

}  // namespace

const Model& ResidentModels::Get(const std::filesystem::path& file) {
  if (const auto found = std::ranges::find(entries_, file, &Entry::file); found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
    return found->model;
  }
  const int64_t bytes = BytesOnceLoaded(file);
  for (; !entries_.empty() && bytes_ + bytes > budget_bytes_; entries_.pop_back())
    bytes_ -= entries_.back().bytes;
  entries_.push_front({.file = file, .bytes = bytes, .model = Model::Load(file, device_)});
  bytes_ += bytes;
  // Otherwise the heap keeps the holes that loading and dropping leave.
  malloc_trim(0);
  return entries_.front().model;
}

}  // namespace ksztau::server
