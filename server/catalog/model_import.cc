#include "server/catalog/model_import.h"

#include "core/base/error.h"
#include "core/io/files.h"
#include "core/io/safetensors.h"
#include "core/train/footprint.h"
#include "proto/connection.h"
#include "server/shared/specs.h"

namespace ksztau::server {
namespace {

v1::Model Examine(const std::filesystem::path& file, int64_t memory_bytes) {
  try {
    const ModelCard card = Model::LoadCard(file);
    // Loading builds what the card describes before it sees whether the tensors fit.
    Require(card.side > 0 && card.side <= kMaxMapSide &&
                TrainingFootprint(MakeRecipe(card.recipe_name, card.settings), card.side, 1)
                        .file_bytes < memory_bytes / 4,
            "it is too large for this server");
    Model::Load(file);
    return ToApi(card);
  } catch (const UnreadableFile& error) {
    throw InvalidInput(fmt::format("cannot use the file as a ksztau model: {}", error.reason()));
  } catch (const std::exception& error) {
    throw InvalidInput(fmt::format("cannot use the file as a ksztau model: {}", error.what()));
  }
}

}  // namespace

ModelImport::ModelImport(const v1::ImportModelSpec& spec, Catalog& catalog)
    : catalog_(&catalog), upload_(catalog.folder()) {
  *job_.mutable_import_model() = spec;
  catalog.RequireName(job_);
}

v1::Model ModelImport::Finish(Predictor& predictor) {
  const std::filesystem::path file = upload_.Finish(job_.import_model().sha256());
  v1::JobResult result;
  v1::Model& model = *result.mutable_model();
  predictor.Run([&] { model = Examine(file, catalog_->scheduler().machine().memory_bytes); });
  model.set_name(job_.import_model().name());
  model.mutable_training()->set_name(model.name());
  model.set_imported(true);
  const auto place = [&](int64_t job_id) {
    Publish(file, catalog_->folder().Model(job_id));
    model.set_job_id(job_id);
    return result;
  };
  return catalog_->Add(job_, place).model();
}

}  // namespace ksztau::server
