#include <csignal>

#include "tests/e2e/service_test.h"

namespace ksztau {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

const std::string kWeights = KSZTAU_TEST_DATA "/reference/transformers.safetensors";

class SweepTest : public ServiceTest {
 protected:
  void SetUp() override {
    ServiceTest::SetUp();
    Json({"simulate", "maps", "--grid", "32", "--count", "100", "--seed", "1"});
  }

  // With a transformer that fits kWeights.
  static Words Small(Words words, const std::string& weights = kWeights) {
    for (const char* setting :
         {"patch=2", "width=4", "depths=2,2,2", "heads=1,2,2", "resize=56", "views=2"}) {
      words.insert(words.end(), {"--set", setting});
    }
    words.insert(words.end(), {"--dataset", "maps", "--weights", weights});
    return words;
  }
};

TEST_F(SweepTest, PrunesAndKeepsTheBestEvenAcrossARestart) {
  Words sweep = Small({"sweep", "best", "--recipe", "paper-posthoc", "--trials", "4", "--set",
                       "epochs=6", "--prune-after", "3"});
  const auto result = Json(sweep);
  const auto& trials = result["trials"];
  ASSERT_EQ(trials.size(), 4);
  for (int i = 0; i < 4; ++i) {
    EXPECT_EQ(trials[i]["state"], i < 2 ? "finished" : "pruned");
    EXPECT_EQ(trials[i]["epochs"], i < 2 ? 6 : 3);
    EXPECT_LE(trials[0]["validation_loss"], trials[i]["validation_loss"]);
  }
  const auto& model = result["model"];
  EXPECT_EQ(model["training"]["settings"]["lr"], trials[0]["settings"]["lr"]);
  EXPECT_EQ(model["training"]["weights"]["source"], "transformers.safetensors");
  EXPECT_EQ(model["best_epoch"], trials[0]["best_epoch"]);
  EXPECT_EQ(Json({"model", "show", "best"}), model);
  EXPECT_EQ(Json({"job", "show", "2"})["curve"].size(), 6);
  EXPECT_THAT(Client({"job", "watch", "2"}).out, HasSubstr("weight_decay"));
  for (const auto& entry : fs::directory_iterator(Data("models/2"))) {
    const fs::path& file = entry.path();
    EXPECT_TRUE(file.extension() == ".json" || file.stem() == "model") << file;
  }

  sweep.emplace_back("--detach");
  Json(sweep);
  Eventually([&] { return Json({"job", "show", "3"})["progress"]["done"] > 6; });
  server_->Signal(SIGKILL);
  StartServer();
  EXPECT_EQ(Json({"job", "watch", "3"})["trials"], trials);
  EXPECT_TRUE(Slurp(Data("models/2/model.safetensors")) ==
              Slurp(Data("models/3/model.safetensors")));
}

TEST_F(SweepTest, OnlineTrialsAreRankedByEvidence) {
  const auto result = Json(Small({"sweep", "best", "--recipe", "paper-online", "--trials", "2",
                                  "--set", "epochs=12", "--set", "dropout=0"}));
  EXPECT_GT(result["trials"][0]["log_evidence"], result["trials"][1]["log_evidence"]);
  EXPECT_GE(result["model"]["log_evidence"], result["trials"][0]["log_evidence"]);
  EXPECT_FALSE(result["trials"][0]["settings"].contains("dropout"));
  const auto curve = Json({"job", "show", "2"})["curve"];
  EXPECT_TRUE(curve[8]["log_evidence"].is_null());
  EXPECT_LT(curve[9]["log_evidence"], 0);
}

TEST_F(SweepTest, ADivergingTrialFailsAlone) {
  Words sweep = {"sweep",    "best",     "--dataset", "maps",    "--recipe",
                 "spectrum", "--trials", "2",         "--space", File("space.toml")};
  for (const char* setting : {"head=200,200,200,200", "optimiser=adam", "schedule=constant",
                              "head_decay=0", "epochs=3"}) {
    sweep.insert(sweep.end(), {"--set", setting});
  }
  Spill(File("space.toml"), "lr = { choice = [1, 0.001] }");
  const auto trials = Json(sweep)["trials"];
  EXPECT_EQ(trials[0]["state"], "finished");
  EXPECT_EQ(trials[1]["state"], "diverged");
  EXPECT_EQ(trials[1]["settings"]["lr"], "1");
  Spill(File("space.toml"), "lr = { choice = [1] }");
  EXPECT_THAT(Client(sweep).err, HasSubstr("every trial diverged"));
}

TEST_F(SweepTest, APrunedTrialWinsIfTheOthersDiverge) {
  Words sweep = {
      "sweep", "best",          "--dataset", "maps",   "--recipe", "spectrum", "--trials",
      "3",     "--prune-after", "1",         "--keep", "0.3",      "--space",  File("space.toml")};
  for (const char* setting : {"head=300,300,300,300,300,300", "optimiser=adam", "head_decay=0",
                              "weight_decay=0", "epochs=40", "clip=0", "batch=128"}) {
    sweep.insert(sweep.end(), {"--set", setting});
  }
  Spill(File("space.toml"), "lr = { choice = [1, 0.99, 0.98] }");
  const auto result = Json(sweep);
  EXPECT_EQ(result["trials"][0]["state"], "pruned");
  EXPECT_EQ(result["trials"][2]["state"], "diverged");
  EXPECT_EQ(result["model"]["best_epoch"], 1);
}

TEST_F(SweepTest, EachSizeOfImageGetsItsOwnPatch) {
  Spill(File("space.toml"), "resize = { choice = [64, 512] }");
  const auto plan = Json({"sweep", "best", "--dataset", "maps", "--trials", "2", "--space",
                          File("space.toml"), "--dry-run"});
  EXPECT_EQ(plan["spec"]["sweep"]["training"]["settings"]["patch"], "0");
}

TEST_F(SweepTest, RefusesBadWeightsAndSpacesAtOnce) {
  const Words train = {"train", "model", "--recipe", "paper-online"};
  ExpectOneLine(Client(Small(train, File("absent.safetensors"))), 2, "neither a file nor");
  ExpectOneLine(
      Client({"train", "model", "--dataset", "maps", "--dry-run", "--weights", "a/swin.pth"}), 2,
      "neither a file nor");
  Spill(File("cut"), Slurp(kWeights).substr(0, 30000));
  ExpectOneLine(Client(Small(train, File("cut"))), 2, "cut short");
  Spill(File("pickle"), "PK\3\4 what torch.save writes");
  ExpectOneLine(Client(Small(train, File("pickle"))), 2, "not a safetensors file");
  EXPECT_TRUE(fs::is_empty(Data("attempts")));
  ExpectOneLine(Client({"train", "model", "--dataset", "maps", "--recipe", "paper-online",
                        "--weights", kWeights}),
                2, "but the recipe's transformer needs [96, 3, 4, 4]");
  ExpectOneLine(
      Client({"sweep", "model", "--dataset", "maps", "--trials", "4", "--prune-after", "20"}), 2,
      "before the last (20)");
  Spill(File("space.toml"), "dropout = { linear = [0, 5] }");
  ExpectOneLine(Client({"sweep", "model", "--dataset", "maps", "--trials", "4", "--space",
                        File("space.toml")}),
                2, "dropout must be");
  EXPECT_EQ(Json({"job", "list"})["jobs"].size(), 1);
}

TEST_F(SweepTest, AnEvaluationKeepsEachPrediction) {
  Json({"train", "model", "--dataset", "maps", "--recipe", "spectrum"});
  Json({"simulate", "fresh", "--grid", "32", "--count", "100", "--seed", "2"});
  const auto scores = Json({"evaluate", "model", "--dataset", "fresh"});
  const auto maps = Json({"job", "predictions", scores["job_id"].dump()})["predictions"];
  ASSERT_EQ(maps.size(), 100);
  double bias = 0;
  for (const auto& map : maps)
    bias += (map["tau"].get<double>() - map["true_tau"].get<double>()) / 100;
  EXPECT_NEAR(scores["bias"], bias, 1e-12);
  EXPECT_NEAR(scores["errors"]["bias"], scores["rmse"].get<double>() / 10, 5e-5);
  EXPECT_GT(scores["by_tau"][0]["metrics"]["bias"], scores["by_tau"][4]["metrics"]["bias"]);
  EXPECT_THAT(Client({"job", "predictions", "4"}).out,
              testing::StartsWith("index,true_tau,tau,sigma,out_of_distribution\n0,0.0"));
  ExpectOneLine(Client({"job", "predictions", "1"}), 2, "not an evaluation");
}

}  // namespace
}  // namespace ksztau
