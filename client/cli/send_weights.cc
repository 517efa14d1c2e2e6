#include "client/cli/send_weights.h"

#include "client/cli/interrupt.h"
#include "client/cli/progress_bar.h"
#include "client/cli/transfer.h"
#include "client/error.h"
#include "client/hub/hub.h"

namespace ksztau::client {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMiB = 1 << 20;

fs::path Fetch(const std::string& name) {
  ProgressBar bar("download");
  return FetchFromHub(
      name, {.on_start =
                 [&](const fs::path& partial) {
                   fmt::println(stderr, "Downloading {} from Hugging Face, once.", name);
                   OnInterrupt("No job was submitted.", partial);
                 },
             .on_bytes = [&](int64_t done,
                             int64_t total) { bar.Show(done / kMiB, total / kMiB, "MiB"); }});
}

fs::path Find(v1::Weights& weights) {
  const std::string source = weights.source();
  std::error_code absent;
  RequireFindable(source);
  if (!fs::exists(source, absent)) return Fetch(source);
  fs::path file =
      fs::is_directory(source) ? fs::path(source) / "model.safetensors" : fs::path(source);

  // The rest of the path is the user's own affair.
  weights.set_source(file.filename().string());
  return file;
}

}  // namespace

void RequireFindable(const std::string& source) {
  std::error_code absent;
  if (fs::exists(source, absent) || IsHubName(source)) return;
  Reject("{:?} is neither a file nor a name on Hugging Face, such as OWNER/MODEL", source);
}

void SendWeights(Server& server, v1::Weights& weights) {
  OutgoingFile file(Find(weights), "send weights");
  weights.set_sha256(file.sha256());
  v1::HasWeightsRequest question;
  question.set_sha256(file.sha256());
  if (server.Call(&Server::Stub::HasWeights, question).present()) return;
  server.Send(&Server::Stub::PutWeights, [&](v1::PutWeightsRequest& request) {
    request.set_sha256(file.sha256());
    return file.Next(*request.mutable_part());
  });
}

}  // namespace ksztau::client
