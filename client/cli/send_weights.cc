#include "client/cli/send_weights.h"

#include <fstream>

#include "client/cli/interrupt.h"
#include "client/cli/progress_bar.h"
#include "client/error.h"
#include "client/hub/hub.h"
#include "proto/conventions.h"
#include "proto/sha256.h"

namespace ksztau::client {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kPartBytes = 1 << 20;

fs::path Fetch(const std::string& name) {
  ProgressBar bar("download");
  return FetchFromHub(
      name,
      {.on_start =
           [&](const fs::path& partial) {
             fmt::println(stderr, "Downloading {} from Hugging Face, once.", name);
             OnInterrupt("No job was submitted.", partial);
           },
       .on_bytes = [&](int64_t done,
                       int64_t total) { bar.Show(done / kPartBytes, total / kPartBytes, "MiB"); }});
}

fs::path Find(v1::Weights& weights) {
  const std::string source = weights.source();
  std::error_code absent;
  RequireFindable(source);
  if (!fs::exists(source, absent)) return Fetch(source);
  fs::path file =
      fs::is_directory(source) ? fs::path(source) / "model.safetensors" : fs::path(source);
  if (!fs::is_regular_file(file)) Reject("{} is not a file", file.string());
  // The rest of the path is the user's own affair.
  weights.set_source(file.filename().string());
  return file;
}

void Upload(Server& server, const fs::path& path, const std::string& sha256) {
  const auto parts = static_cast<int64_t>(fs::file_size(path)) / kPartBytes;
  ProgressBar bar("send weights");
  std::ifstream file(path, std::ios::binary);
  int64_t sent = 0;
  server.Send(&Server::Stub::PutWeights, [&](v1::PutWeightsRequest& request) {
    if (!file) return false;
    std::string& part = *request.mutable_part();
    part.resize(kPartBytes);
    part.resize(file.read(part.data(), kPartBytes).gcount());
    request.set_sha256(sha256);
    bar.Show(sent++, parts, "MiB");
    return true;
  });
}

}  // namespace

void RequireFindable(const std::string& source) {
  std::error_code absent;
  if (fs::exists(source, absent) || IsHubName(source)) return;
  Reject("{:?} is neither a file nor a name on Hugging Face, such as OWNER/MODEL", source);
}

void SendWeights(Server& server, v1::Weights& weights) {
  const fs::path file = Find(weights);
  if (static_cast<int64_t>(fs::file_size(file)) > kMaxWeightsBytes) {
    Reject("{}: weights may have at most {}", file.string(), FormatBytes(kMaxWeightsBytes));
  }
  weights.set_sha256(Sha256OfFile(file));
  v1::HasWeightsRequest request;
  request.set_sha256(weights.sha256());
  if (!server.Call(&Server::Stub::HasWeights, request).present())
    Upload(server, file, weights.sha256());
}

}  // namespace ksztau::client
