#include "client/hub/hub.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>
#include <curl/curl.h>
#include <unistd.h>

#include <array>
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

[[noreturn]] void Fail(const std::string& name, const std::string& why) {
  throw Error(ExitCode::kFailed,
              fmt::format("cannot download {}: {}; --weights also takes a file", name, why));
}

struct Version {
  std::string commit;
  std::string sha256;  // Empty if the hub does not say.
};

// One model's file on the hub.
class Remote {
 public:
  explicit Remote(std::string name) : name_(std::move(name)) {
    const std::string endpoint = Variable("HF_ENDPOINT", "https://huggingface.co");
    Set(CURLOPT_URL,
        fmt::format("{}/{}/resolve/main/{}", absl::StripSuffix(endpoint, "/"), name_, kFileName)
            .c_str());
    Set(CURLOPT_PROTOCOLS_STR, "https,http");
    Set(CURLOPT_FOLLOWLOCATION, 1L);
    Set(CURLOPT_FAILONERROR, 1L);
    Set(CURLOPT_ERRORBUFFER, detail_.data());
    Set(CURLOPT_MAXFILESIZE_LARGE, curl_off_t{kMaxUploadBytes});
    int64_t patience_s = 0;
    if (!absl::SimpleAtoi(Variable("HF_HUB_DOWNLOAD_TIMEOUT"), &patience_s)) patience_s = 30;
    Set(CURLOPT_CONNECTTIMEOUT, patience_s);
    Set(CURLOPT_LOW_SPEED_TIME, patience_s);
    Set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    const std::string authorities = Variable("SSL_CERT_FILE", Variable("REQUESTS_CA_BUNDLE"));
    if (!authorities.empty()) Set(CURLOPT_CAINFO, authorities.c_str());
    // libcurl does not pass this on to another host.
    const std::string token =
        Variable("HF_TOKEN", FirstWord(PathVariable("HF_TOKEN_PATH", Home() / "token")));
    if (token.empty()) return;
    Set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    Set(CURLOPT_XOAUTH2_BEARER, token.c_str());
  }

  // Mirrors tell it only in answer to HEAD.
  Version Describe() {
    Set(CURLOPT_NOBODY, 1L);
    Perform();
    Version version{.commit = Header("X-Repo-Commit"), .sha256 = Header("X-Linked-ETag")};
    if (!IsHex(version.commit, kCommitDigits))
      Fail(name_, "the answer is not a Hugging Face hub's");
    if (version.sha256.empty()) version.sha256 = Header("ETag");
    if (!IsHex(version.sha256)) version.sha256.clear();
    return version;
  }

  void Download(std::FILE* file, const DownloadWatcher& watcher) {
    Set(CURLOPT_HTTPGET, 1L);
    Set(CURLOPT_WRITEDATA, file);
    Set(CURLOPT_NOPROGRESS, 0L);
    Set(CURLOPT_XFERINFODATA, &watcher);
    Set(
        CURLOPT_XFERINFOFUNCTION,
        +[](void* data, curl_off_t total, curl_off_t done, curl_off_t, curl_off_t) {
          static_cast<const DownloadWatcher*>(data)->on_bytes(done, total);
          return 0;
        });
    Perform();
    if (std::fflush(file) != 0 || fsync(fileno(file)) != 0) Fail(name_, "the disk may be full");
  }

 private:
  void Set(CURLoption option, auto value) { (curl_easy_setopt)(handle_.get(), option, value); }

  void Perform() {
    if (curl_easy_perform(handle_.get()) == CURLE_OK) return;
    int64_t status = 0;
    (curl_easy_getinfo)(handle_.get(), CURLINFO_RESPONSE_CODE, &status);
    if (status == 401 || status == 403 || status == 404) {
      Reject(
          "{} is not a file, and Hugging Face has no {} under that name that you may read (HTTP "
          "{}); a private model needs HF_TOKEN",
          name_, kFileName, status);
    }
    Fail(name_, detail_.data());
  }

  // The hub's own answers come before that of the store to which it redirects.
  std::string Header(const char* key) const {
    curl_header* found = nullptr;
    for (int request = 0;; ++request) {
      const CURLHcode code = curl_easy_header(handle_.get(), key, 0, CURLH_HEADER, request, &found);
      if (code == CURLHE_OK) return absl::StrReplaceAll(found->value, {{"W/", ""}, {"\"", ""}});
      if (code != CURLHE_MISSING) return "";
    }
  }

  std::string name_;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  std::unique_ptr<CURL, void (*)(CURL*)> handle_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace

bool IsHubName(const std::string& text) {
  constexpr size_t kMaxLength = 200;
  return text.size() <= kMaxLength &&
         std::regex_match(text, std::regex(R"(\w[\w.-]*/\w[\w.-]*)")) &&
         !std::regex_search(text, std::regex(R"(\.(safetensors|pth?|bin|ckpt)$)"));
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

  Remote remote(name);
  const Version version = remote.Describe();
  // Others may be fetching it too, so each file gets its name only when it is whole.
  const fs::path partial = repository / fmt::format("blobs/ksztau-{}.incomplete", getpid());
  std::error_code reported_below;
  fs::create_directories(partial.parent_path(), reported_below);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(partial.c_str(), "wbe"),
                                                             std::fclose);
  if (!file)
    Fail(name,
         fmt::format("cannot write to {}; set HF_HOME to another folder", repository.string()));
  const absl::Cleanup tidy = [&] { unlink(partial.c_str()); };
  watcher.on_start(partial);
  remote.Download(file.get(), watcher);
  const std::string sha256 = Sha256OfFile(partial);
  if (!version.sha256.empty() && version.sha256 != sha256) Fail(name, "the file arrived damaged");
  fs::rename(partial, repository / "blobs" / sha256);
  fs::create_directories(snapshot(version.commit).parent_path());
  fs::create_symlink("../../blobs/" + sha256, partial);
  fs::rename(partial, snapshot(version.commit));
  fs::create_directories(reference.parent_path());
  if (std::ofstream(partial) << version.commit << std::flush) fs::rename(partial, reference);
  return snapshot(version.commit);
}

}  // namespace ksztau::client
