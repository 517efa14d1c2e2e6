#include "client/hub/hub.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>
#include <curl/curl.h>
#include <unistd.h>

#include <fstream>
#include <memory>
#include <regex>

#include "client/error.h"
#include "proto/conventions.h"
#include "proto/sha256.h"

namespace ksztau::client {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFileName = "model.safetensors";
constexpr size_t kCommitDigits = 40;

std::string Variable(const char* name, const std::string& otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

fs::path PathVariable(const char* name, const fs::path& otherwise) {
  const std::string text = Variable(name, otherwise);
  return text.starts_with("~/") ? Variable("HOME") + text.substr(1) : text;
}

fs::path Home() {
  return PathVariable("HF_HOME", PathVariable("XDG_CACHE_HOME", "~/.cache") / "huggingface");
}

std::string FirstWord(const fs::path& file) {
  std::string word;
  std::ifstream(file) >> word;
  return word;
}

struct Version {
  std::string commit;
  std::string etag;
};

[[noreturn]] void Fail(const std::string& name, const std::string& why) {
  throw Error(ExitCode::kFailed,
              fmt::format("cannot download {}: {}; --weights also takes a file", name, why));
}

Version Download(const std::string& name, const fs::path& to, const DownloadWatcher& watcher) {
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(to.c_str(), "wbe"), std::fclose);
  if (!file) Fail(name, "cannot write to " + to.parent_path().string());
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
  const auto set = [&](CURLoption option, auto value) {
    (curl_easy_setopt)(handle.get(), option, value);
  };
  const std::string url = fmt::format(
      "{}/{}/resolve/main/{}",
      absl::StripSuffix(Variable("HF_ENDPOINT", "https://huggingface.co"), "/"), name, kFileName);
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "https,http");
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_FAILONERROR, 1L);
  set(CURLOPT_MAXFILESIZE_LARGE, curl_off_t{kMaxWeightsBytes});
  int64_t patience_s = 0;
  if (!absl::SimpleAtoi(Variable("HF_HUB_DOWNLOAD_TIMEOUT"), &patience_s)) patience_s = 30;
  set(CURLOPT_CONNECTTIMEOUT, patience_s);
  set(CURLOPT_LOW_SPEED_TIME, patience_s);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  const std::string authorities = Variable("SSL_CERT_FILE", Variable("REQUESTS_CA_BUNDLE"));
  if (!authorities.empty()) set(CURLOPT_CAINFO, authorities.c_str());
  // libcurl does not pass this on to another host.
  const std::string token =
      Variable("HF_TOKEN", FirstWord(PathVariable("HF_TOKEN_PATH", Home() / "token")));
  if (!token.empty()) {
    set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    set(CURLOPT_XOAUTH2_BEARER, token.c_str());
  }
  set(CURLOPT_WRITEDATA, file.get());
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFODATA, &watcher);
  set(
      CURLOPT_XFERINFOFUNCTION,
      +[](void* data, curl_off_t total, curl_off_t done, curl_off_t, curl_off_t) {
        static_cast<const DownloadWatcher*>(data)->on_bytes(done, total);
        return 0;
      });
  std::string detail(CURL_ERROR_SIZE, '\0');
  set(CURLOPT_ERRORBUFFER, detail.data());
  if (curl_easy_perform(handle.get()) != CURLE_OK) Fail(name, detail.substr(0, detail.find('\0')));
  if (std::fflush(file.get()) != 0 || fsync(fileno(file.get())) != 0)
    Fail(name, "the disk may be full");

  // The hub's own answers come before that of the store to which it redirects.
  const auto header = [&](const char* key) -> std::string {
    curl_header* found = nullptr;
    for (int request = 0;; ++request) {
      const CURLHcode code = curl_easy_header(handle.get(), key, 0, CURLH_HEADER, request, &found);
      if (code == CURLHE_OK) return absl::StrReplaceAll(found->value, {{"W/", ""}, {"\"", ""}});
      if (code != CURLHE_MISSING) return "";
    }
  };
  return {.commit = header("X-Repo-Commit"), .etag = header("X-Linked-ETag")};
}

}  // namespace

bool IsHubName(const std::string& text) {
  constexpr size_t kMaxLength = 200;
  return text.size() <= kMaxLength && !text.ends_with(".safetensors") &&
         std::regex_match(text, std::regex(R"(\w[\w.-]*/\w[\w.-]*)"));
}

fs::path FetchFromHub(const std::string& name, const DownloadWatcher& watcher) {
  const fs::path repository = PathVariable("HF_HUB_CACHE", Home() / "hub") /
                              ("models--" + absl::StrReplaceAll(name, {{"/", "--"}}));
  const fs::path reference = repository / "refs/main";
  const auto snapshot = [&](const std::string& commit) {
    return repository / "snapshots" / commit / kFileName;
  };
  if (const std::string commit = FirstWord(reference);
      IsHex(commit, kCommitDigits) && fs::exists(snapshot(commit))) {
    return snapshot(commit);
  }
  const std::string offline = absl::AsciiStrToLower(Variable("HF_HUB_OFFLINE"));
  if (offline == "1" || offline == "on" || offline == "yes" || offline == "true") {
    Fail(name, fmt::format("HF_HUB_OFFLINE is set, and it is not in {}",
                           repository.parent_path().string()));
  }

  // Others may be fetching it too, so each file gets its name only when it is whole.
  fs::create_directories(repository / "blobs");
  const fs::path partial = repository / fmt::format("blobs/ksztau-{}.incomplete", getpid());
  const absl::Cleanup tidy = [&] { unlink(partial.c_str()); };
  watcher.on_start(partial);
  const Version version = Download(name, partial, watcher);
  if (!IsHex(version.commit, kCommitDigits)) Fail(name, "the answer is not a Hugging Face hub's");
  const std::string sha256 = Sha256OfFile(partial);
  if (IsHex(version.etag) && version.etag != sha256) Fail(name, "the file arrived damaged");
  fs::rename(partial, repository / "blobs" / sha256);
  fs::create_directories(snapshot(version.commit).parent_path());
  fs::create_symlink("../../blobs/" + sha256, partial);
  fs::rename(partial, snapshot(version.commit));
  fs::create_directories(reference.parent_path());
  if (std::ofstream(partial) << version.commit << std::flush) fs::rename(partial, reference);
  return snapshot(version.commit);
}

}  // namespace ksztau::client
