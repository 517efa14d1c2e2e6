#include "client/hub/hub.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include "client/error.h"
#include "tests/support/temp_folder.h"
#include "tests/support/throws.h"

namespace ksztau::client {
namespace {

namespace fs = std::filesystem;

const std::string kCommit(40, 'c');
const std::string kHashOfAbc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

// A hub on loopback, and an empty cache.
class HubTest : public testing::Test {
 protected:
  void SetUp() override {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof address;
    auto* any = reinterpret_cast<sockaddr*>(&address);
    ASSERT_EQ(bind(socket_, any, size) + listen(socket_, 4) + getsockname(socket_, any, &size), 0);
    setenv("HF_ENDPOINT", fmt::format("http://127.0.0.1:{}/", ntohs(address.sin_port)).c_str(), 1);
    setenv("HF_HOME", (folder_ / "home").c_str(), 1);
    setenv("HF_TOKEN", "secret", 1);
    setenv("no_proxy", "*", 1);
    for (const char* name : {"HF_HUB_CACHE", "HF_HUB_OFFLINE"}) unsetenv(name);
  }

  void TearDown() override {
    shutdown(socket_, SHUT_RDWR);
    if (thread_.joinable()) thread_.join();
    close(socket_);
  }

  void Answer(const std::vector<std::string>& answers) {
    thread_ = std::thread([this, answers] {
      for (const std::string& answer : answers) {
        const int connection = accept(socket_, nullptr, nullptr);
        if (connection < 0) return;
        std::string request(4096, '\0');
        requests_ += request.substr(0, read(connection, request.data(), request.size()));
        send(connection, answer.data(), answer.size(), MSG_NOSIGNAL);
        close(connection);
      }
    });
  }

  static std::string Redirect() {
    return fmt::format(
        "HTTP/1.0 302 Found\r\nLocation: /store\r\nX-Repo-Commit: {}\r\nX-Linked-ETag: "
        "\"{}\"\r\n\r\n",
        kCommit, kHashOfAbc);
  }
  static std::string Body(const std::string& text) {
    return "HTTP/1.0 200 OK\r\nContent-Length: 3\r\n\r\n" + text;
  }

  TempFolder folder_;
  fs::path repository_ = folder_ / "home/hub/models--owner--swin";
  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
  std::string requests_;
  std::thread thread_;
};

TEST_F(HubTest, DownloadsOnceIntoTheUsualCache) {
  Answer({Redirect(), Body(""), Body("abc")});
  const fs::path file = FetchFromHub("owner/swin");
  thread_.join();
  EXPECT_EQ(file, repository_ / "snapshots" / kCommit / "model.safetensors");
  EXPECT_EQ(Slurp(file), "abc");
  EXPECT_EQ(fs::canonical(file).filename(), kHashOfAbc);
  EXPECT_THAT(requests_, testing::StartsWith("HEAD /owner/swin/resolve/main/model.safetensors "));
  EXPECT_THAT(requests_, testing::HasSubstr("Bearer secret"));
  setenv("HF_HUB_OFFLINE", "1", 1);
  EXPECT_EQ(FetchFromHub("owner/swin"), file);
  EXPECT_REFUSAL(FetchFromHub("owner/other"), Error, "HF_HUB_OFFLINE is set");
}

TEST_F(HubTest, KeepsNothingOfAFailedDownload) {
  Answer({"HTTP/1.0 404 Not Found\r\n\r\n", Redirect(), Body(""), Body("abd"), Redirect(), Body(""),
          Body("a"), Body("")});
  for (const char* cause :
       {"404", "arrived damaged", "bytes missing", "not a Hugging Face hub's"}) {
    EXPECT_REFUSAL(FetchFromHub("owner/swin"), Error, cause);
    EXPECT_TRUE(!fs::exists(repository_) || fs::is_empty(repository_ / "blobs"));
  }
}

TEST(Hub, TellsNamesFromPaths) {
  EXPECT_TRUE(IsHubName("timm/swin_tiny_patch4_window7_224.ms_in1k"));
  for (const char* path :
       {"swin", "../swin", "a/..", "a/b/c", "/a/b", "weights/swin.safetensors"}) {
    EXPECT_FALSE(IsHubName(path)) << path;
  }
}

}  // namespace
}  // namespace ksztau::client
