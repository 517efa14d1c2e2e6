#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/e2e/process.h"

namespace ksztau {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

Outcome Node(std::vector<std::string> words) {
  words.insert(words.end(), {"--device", "auto"});
  return Process("ksztau-node", std::move(words)).Wait();
}

TEST(Node, ChecksItsDevice) {
  const Outcome outcome = Node({"check", "--largest", "48"});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("ok      101x37x37 paper"));
  EXPECT_THAT(outcome.out, HasSubstr("ok      a model's"));
}

TEST(Node, TrainsFromOneFileOfWeights) {
  const TempFolder temp;
  const std::string folder = temp / "run";
  ASSERT_EQ(Node({"simulate", folder, "--seed", "1", "--grid", "24", "--count", "60"}).status, 0);
  const auto train = [&](const std::string& library, const char* minutes) {
    Spill(temp / "model.safetensors",
          Slurp(KSZTAU_TEST_DATA "/reference/" + library + ".safetensors"));
    std::vector<std::string> words = {"train",         folder,      "--recipe",
                                      "paper-posthoc", "--weights", temp / "model.safetensors",
                                      "--minutes",     minutes};
    for (const char* setting :
         {"patch=2", "width=4", "depths=2,2,2", "heads=1,2,2", "resize=56", "epochs=2"}) {
      words.insert(words.end(), {"--set", setting});
    }
    return Node(words);
  };
  EXPECT_EQ(train("timm", "0").status, 75);
  EXPECT_THAT(train("transformers", "8").err, HasSubstr("has other settings or weights"));
  EXPECT_EQ(train("timm", "8").status, 0);
  EXPECT_FALSE(fs::exists(temp / "run/tokens-0.safetensors"));
}

TEST(Node, GoesFromMapsToMetricsInStepsThatResume) {
  const TempFolder temp;
  const std::string folder = temp / "my run";
  const std::vector<std::string> simulate = {
      "simulate", folder, "--seed", "1", "--grid", "24", "--count", "200", "--maps-per-box", "2"};
  EXPECT_THAT(Node({"train", folder}).err, HasSubstr("run simulate first"));
  ASSERT_EQ(Node(simulate).status, 0);
  const fs::path shard = temp / "my run/shard-000000.safetensors";
  const std::string maps = Slurp(shard);
  fs::remove(shard);
  EXPECT_THAT(Node({"train", folder}).err, HasSubstr("unfinished"));
  ASSERT_EQ(Node(simulate).status, 0);
  EXPECT_TRUE(Slurp(shard) == maps);
  EXPECT_THAT(Node({"simulate", folder, "--seed", "2"}).err, HasSubstr("holds other work"));

  EXPECT_EQ(Node({"train", folder, "--set", "epochs=10", "--minutes", "0"}).status, 75);
  EXPECT_THAT(Node({"train", folder}).err, HasSubstr("checkpoint.safetensors has other settings"));
  const Outcome rest = Node({"train", folder, "--set", "epochs=10"});
  EXPECT_EQ(rest.status, 0);
  EXPECT_THAT(rest.err, testing::StartsWith("epoch 2:"));
  EXPECT_THAT(Node({"train", folder}).err, HasSubstr("has other settings"));

  const auto metrics = nlohmann::json::parse(Node({"evaluate", folder}).out);
  EXPECT_EQ(metrics, nlohmann::json::parse(Slurp(temp / "my run/metrics.json")));
  EXPECT_EQ(metrics["n"], 30);
  EXPECT_LT(metrics["rmse"], 0.0058);  // The prior's spread.
}

}  // namespace
}  // namespace ksztau
