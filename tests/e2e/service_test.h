#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/e2e/process.h"

namespace ksztau {

// The real server on a free loopback port, and the real client.
class ServiceTest : public testing::Test {
 protected:
  using Words = std::vector<std::string>;

  void SetUp() override { StartServer(); }

  std::string Data(const std::string& name = "") const { return folder_ / "data" / name; }
  std::string File(const std::string& name) const { return folder_ / name; }

  void StartServer() {
    std::filesystem::remove(Data("client.toml"));
    server_ = std::make_unique<Process>(
        "ksztau-server", Words{"--data", Data(), "--listen", "127.0.0.1:0", "--cores", "2"});
    Eventually([&] { return std::filesystem::exists(Data("client.toml")) || !server_->Running(); });
    ASSERT_TRUE(server_->Running()) << server_->Wait().err;
  }

  Words Connected(Words words) const {
    words.insert(words.begin(), {"--connection", Data("client.toml")});
    return words;
  }

  Outcome Client(const Words& words) const { return Process("ksztau", Connected(words)).Wait(); }

  nlohmann::json Json(Words words) const {
    words.emplace_back("--json");
    const Outcome outcome = Client(words);
    if (outcome.status != 0) throw std::runtime_error(words[0] + " failed: " + outcome.err);
    return nlohmann::json::parse(outcome.out);
  }

  static void ExpectOneLine(const Outcome& outcome, int status, const std::string& text) {
    EXPECT_EQ(outcome.status, status) << outcome.err;
    EXPECT_THAT(outcome.err, testing::HasSubstr(text));
    EXPECT_EQ(outcome.err.find('\n'), outcome.err.size() - 1) << outcome.err;
    EXPECT_EQ(outcome.out, "");
  }

  TempFolder folder_;
  std::unique_ptr<Process> server_;
};

}  // namespace ksztau
