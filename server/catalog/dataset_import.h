#pragma once

#include <future>
#include <unordered_set>

#include "core/io/shard.h"
#include "server/catalog/catalog.h"
#include "server/store/upload.h"

namespace ksztau::server {

// A client's maps on their way into a dataset. Unless it is finished, it leaves nothing.
class DatasetImport {
 public:
  // Refuses at once what it can.
  DatasetImport(const v1::ImportDatasetSpec& spec, Catalog& catalog);

  void Add(const v1::LabelledMap& map);
  v1::Dataset Finish();

 private:
  void WriteShard();
  void AwaitShard();

  Catalog* catalog_;
  v1::JobSpec job_;
  v1::Dataset dataset_;  // As far as it has come.
  UploadFolder scratch_;
  ShardWriter shard_;
  int64_t maps_in_shard_ = 0;
  std::unordered_set<uint64_t> seeds_;
  // The size of the shard that goes to disk while the next arrives. Last, so that it ends first.
  std::future<int64_t> written_;
};

}  // namespace ksztau::server
