#include "tests/e2e/service_test.h"

namespace ksztau {
namespace {

namespace fs = std::filesystem;

// Serves a data folder as an earlier release left it: see docs/architecture.md.
class StoredDataTest : public ServiceTest {
 protected:
  void SetUp() override {
    fs::copy(KSZTAU_TEST_DATA "/stored-v1", Data(), fs::copy_options::recursive);
    StartServer();
  }
};

TEST_F(StoredDataTest, Version1OpensWhole) {
  EXPECT_EQ(Json({"job", "list"})["jobs"].size(), 4);
  EXPECT_EQ(Json({"job", "show", "2"})["curve"].size(), 20);
  EXPECT_EQ(Json({"dataset", "show", "maps"})["simulation"]["seed"], 1);
  Json({"dataset", "export", "maps", File("maps.h5")});

  // What that release answered.
  const auto hybrid = Json({"predict", File("maps.h5"), "--model", "hybrid"})["predictions"][0];
  EXPECT_NEAR(hybrid["true_tau"], 0.0583315442, 1e-9);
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

}  // namespace
}  // namespace ksztau
