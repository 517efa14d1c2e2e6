#include "tests/e2e/service_test.h"

namespace ksztau {
namespace {

namespace fs = std::filesystem;

// Serves a data folder as an earlier release left it: see docs/architecture.md.
class StoredDataTest : public ServiceTest {
 protected:
  void SetUp() override {}

  void Serve(const char* folder) {
    fs::copy(fs::path(KSZTAU_TEST_DATA) / folder, Data(), fs::copy_options::recursive);
    StartServer();
  }
};

TEST_F(StoredDataTest, Version1OpensWhole) {
  Serve("stored-v1");
  EXPECT_EQ(Json({"job", "list"})["jobs"].size(), 4);
  EXPECT_EQ(Json({"job", "show", "2"})["curve"].size(), 20);
  EXPECT_EQ(Json({"dataset", "show", "maps"})["simulation"]["seed"], 1);
  Json({"dataset", "export", "maps", File("maps.h5")});

  // What that release answered.
  const auto hybrid = Json({"predict", File("maps.h5"), "--model", "hybrid"})["predictions"][0];
  EXPECT_NEAR(hybrid["true_tau"], 0.0583315442, 1e-9);
  EXPECT_TRUE(hybrid["in_distribution"].is_null());
  EXPECT_NEAR(hybrid["tau"], 0.0570540014, 1e-6);
  EXPECT_NEAR(hybrid["sigma"], 0.0066608530, 1e-6);
  const auto kronecker =
      Json({"predict", File("maps.h5"), "--model", "kronecker"})["predictions"][0];
  EXPECT_NEAR(kronecker["tau"], 0.0592830489, 1e-6);
  EXPECT_NEAR(kronecker["sigma"], 0.0079321539, 1e-6);
  EXPECT_NEAR(Json({"evaluate", "hybrid"})["rmse"], Json({"job", "watch", "4"})["rmse"], 1e-6);
  EXPECT_EQ(Json({"train", "kronecker", "--dataset", "maps", "--recipe", "spectrum"})["version"],
            2);
}

TEST_F(StoredDataTest, Version2OpensWhole) {
  Serve("stored-v2");
  EXPECT_EQ(Json({"job", "list"})["jobs"].size(), 7);
  EXPECT_EQ(Json({"job", "show", "1"})["executor"], "local");
  EXPECT_TRUE(Json({"job", "show", "2"})["executor"].is_null());
  EXPECT_EQ(Json({"job", "watch", "4"})["trials"].size(), 2);
  EXPECT_EQ(Json({"job", "predictions", "7"})["predictions"].size(), 9);
  EXPECT_THAT(Client({"job", "logs", "3"}).out, testing::HasSubstr("succeeded"));
  EXPECT_EQ(Json({"dataset", "show", "maps"})["simulation"]["seed"], 1);
  Json({"dataset", "export", "theirs", File("maps.h5")});

  // What that release answered. The first model is the default, by its alias.
  const auto online = Json({"predict", File("maps.h5"), "--force"})["predictions"][0];
  EXPECT_NEAR(online["true_tau"], 0.0540962744, 1e-9);
  EXPECT_NEAR(online["tau"], 0.0561257365, 1e-6);
  EXPECT_NEAR(online["sigma"], 0.0061697094, 1e-6);
  for (const char* model : {"swept", "moved"}) {
    const auto found =
        Json({"predict", File("maps.h5"), "--force", "--model", model})["predictions"][0];
    EXPECT_NEAR(found["tau"], 0.0568528626, 1e-6);
    EXPECT_NEAR(found["sigma"], 0.0065147527, 1e-6);
  }
  EXPECT_NEAR(Json({"evaluate", "swept"})["rmse"], Json({"job", "watch", "7"})["rmse"], 1e-6);
  // Version 2 was deleted.
  EXPECT_EQ(Json({"train", "moved", "--dataset", "maps", "--recipe", "spectrum"})["version"], 3);
}

TEST_F(StoredDataTest, Version3OpensWhole) {
  setenv("PATH", "/nowhere", /*replace=*/1);  // Keeps the server from this machine's Slurm.
  Serve("stored-v3");
  EXPECT_EQ(Json({"job", "show", "1"})["executor"], "local");
  EXPECT_EQ(Json({"job", "show", "2"})["executor"], "slurm");
  // Its task ended under Slurm while that release's server was stopped.
  EXPECT_EQ(Json({"job", "watch", "2"})["tau"], Json({"dataset", "show", "here"})["tau"]);
}

// Observed maps are drawn afresh, so this also pins the spectra and the random numbers behind them.
TEST_F(StoredDataTest, Version4OpensWhole) {
  Serve("stored-v4");
  EXPECT_EQ(Json({"model", "show", "observer"})["calibration_maps"], 20);
  Json({"dataset", "export", "seen-maps", File("maps.h5")});
  const auto found = Json({"predict", File("maps.h5"), "--force"})["predictions"][0];
  EXPECT_NEAR(found["true_tau"], 0.0627392337, 1e-9);
  EXPECT_NEAR(found["tau"], 0.0619977366, 1e-6);
  EXPECT_NEAR(found["sigma"], 0.0054357140, 1e-6);
  EXPECT_EQ(found["in_distribution"], true);
  EXPECT_NEAR(Json({"evaluate", "observer"})["rmse"], 0.0056217944, 1e-6);
}

}  // namespace
}  // namespace ksztau
