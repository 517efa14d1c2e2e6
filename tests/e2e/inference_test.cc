#include <csignal>
#include <highfive/highfive.hpp>

#include "tests/e2e/service_test.h"
#include "tests/support/npy.h"

namespace ksztau {
namespace {

using testing::HasSubstr;

std::vector<float> Pixels(const std::string& exported) {
  const HighFive::DataSet maps = HighFive::File(exported).getDataSet("ksz_maps");
  std::vector<float> pixels(maps.getElementCount());
  maps.read_raw(pixels.data());
  return pixels;
}

class InferenceTest : public ServiceTest {
 protected:
  void TrainSpectrum() {
    Json({"simulate", "maps", "--grid", "32", "--count", "100", "--seed", "1"});
    Json({"train", "model", "--dataset", "maps", "--recipe", "spectrum"});
    Json({"dataset", "export", "maps", File("maps.h5")});
  }
};

TEST_F(InferenceTest, AStoredModelPredictsTheSameAfterARestart) {
  Json({"simulate", "maps", "--grid", "64", "--count", "300", "--seed", "1"});
  const auto model =
      Json({"train", "model", "--dataset", "maps", "--set", "epochs=8", "--set", "width=16"});
  EXPECT_EQ(model["training"]["recipe"], "hybrid");
  EXPECT_EQ(model["training"]["settings"]["width"], "16");
  const auto scores = Json({"evaluate", "model"});
  EXPECT_EQ(scores["n"], 45);
  EXPECT_GT(scores["r2"], 0.3);

  Json({"simulate", "unseen", "--grid", "64", "--count", "3", "--seed", "2"});
  Json({"dataset", "export", "unseen", File("unseen.h5")});
  const auto before = Json({"predict", File("unseen.h5")});
  ASSERT_EQ(before["predictions"].size(), 3);
  for (const auto& prediction : before["predictions"]) {
    const double sigma = prediction["sigma"];
    EXPECT_NEAR(prediction["tau"], prediction["true_tau"], 4 * sigma);
    EXPECT_LT(sigma, 0.006);
    EXPECT_NEAR(std::hypot(prediction["sigma_model"].get<double>(),
                           prediction["sigma_noise"].get<double>()),
                sigma, 1e-12);
    EXPECT_NEAR(prediction["interval_95"][1], prediction["tau"].get<double>() + 1.96 * sigma, 1e-6);
    EXPECT_EQ(prediction.at("in_distribution"), true);
  }

  const std::string jobs = Json({"job", "list"}).dump();
  EXPECT_EQ(server_->Signal(SIGTERM).status, 0);
  StartServer();
  EXPECT_EQ(Json({"predict", File("unseen.h5"), "--model", "model:1"}), before);
  EXPECT_EQ(Json({"job", "list"}).dump(), jobs);
  EXPECT_EQ(Json({"job", "show", "2"})["curve"].size(), 8);
  EXPECT_EQ(Json({"model", "list"})["models"][0], model);
  EXPECT_EQ(Json({"dataset", "list"})["datasets"].size(), 2);
}

TEST_F(InferenceTest, EachUnitGivesTheSameTauAndAWrongOneNone) {
  TrainSpectrum();
  const double tau = Json({"predict", File("maps.h5")})["predictions"][0]["tau"];
  std::vector<float> map = Pixels(File("maps.h5"));
  map.resize(1024);
  const auto predict = [&](float scale, const char* units) {
    std::vector<float> scaled = map;
    for (float& pixel : scaled) pixel *= scale;
    Spill(File("map.npy"), Npy(scaled, "32, 32"));
    return Words{"predict", File("map.npy"), "--units", units, "--field-deg", "16.29"};
  };
  EXPECT_NEAR(Json(predict(1, "dT/T"))["predictions"][0]["tau"], tau, 1e-7);
  EXPECT_NEAR(Json(predict(2.7255F, "K"))["predictions"][0]["tau"], tau, 1e-7);
  EXPECT_NEAR(Json(predict(2.7255e6F, "uK"))["predictions"][0]["tau"], tau, 1e-7);

  Words wrong = predict(2.7255e6F, "K");
  const Outcome refused = Client(wrong);
  EXPECT_EQ(refused.status, 4);
  EXPECT_THAT(refused.out, testing::AllOf(HasSubstr("refused"), HasSubstr("check its units")));
  wrong.emplace_back("--force");
  const auto forced = Json(wrong)["predictions"][0];
  EXPECT_EQ(forced["in_distribution"], false);
  EXPECT_TRUE(forced["tau"].is_number());
}

TEST_F(InferenceTest, MapsThatDoNotFitTheModelGetBothValues) {
  TrainSpectrum();
  const auto predict = [&](const std::vector<float>& pixels, const char* shape, const char* field) {
    Spill(File("map.npy"), Npy(pixels, shape));
    return Client({"predict", File("map.npy"), "--units", "uK", "--field-deg", field});
  };
  std::vector<float> pixels(2048);
  ExpectOneLine(predict(pixels, "32, 64", "16.29"), 2,
                "32 × 64 pixels, but model model was trained on 32 × 32");
  ExpectOneLine(predict(pixels, "2, 32, 32", "20"), 2,
                "20° across, but model model was trained on 16.29°");
  pixels[1024 + 32 + 5] = NAN;
  ExpectOneLine(predict(pixels, "2, 32, 32", "16.29"), 2,
                "map 1 has NaN or infinite pixels: 1, the first at row 1, column 5");
  // Past gRPC's default limit of 4 MiB, the answer is still about the map.
  ExpectOneLine(predict(std::vector<float>(1 << 20), "1024, 1024", "16.29"), 2,
                "1024 × 1024 pixels");
  ExpectOneLine(Client({"predict", File("map.npy")}), 2, "pass --units");
  Json({"simulate", "volume", "--grid", "32", "--count", "1", "--tau-convention", "volume"});
  ExpectOneLine(Client({"evaluate", "model", "--dataset", "volume"}), 2, "volume-weighted");
  Json({"simulate", "other", "--grid", "40", "--count", "1"});
  ExpectOneLine(Client({"evaluate", "model", "--dataset", "other"}), 2, "40 × 40 pixels");
}

TEST_F(InferenceTest, EvaluationLeavesOutBoxesThatTheModelHasSeen) {
  TrainSpectrum();
  Json({"simulate", "same-seed", "--grid", "32", "--count", "110", "--seed", "1"});
  const auto scores = Json({"evaluate", "model", "--dataset", "same-seed"});
  EXPECT_EQ(scores["excluded"], 85);
  EXPECT_EQ(scores["n"], 25);
  EXPECT_EQ(Json({"train", "model", "--dataset", "maps", "--recipe", "spectrum", "--set",
                  "test_fraction=0"})["version"],
            2);
  ExpectOneLine(Client({"evaluate", "model"}), 2, "kept no test maps");
  Json({"simulate", "seen", "--grid", "32", "--count", "5", "--seed", "1"});
  ExpectOneLine(Client({"evaluate", "model", "--dataset", "seen"}), 1, "has learnt from every box");
}

TEST_F(InferenceTest, AModelOfLeakingMapsSaysSo) {
  Json({"simulate", "maps", "--grid", "32", "--count", "60", "--geometry", "paper"});
  EXPECT_EQ(Json({"train", "model", "--dataset", "maps", "--recipe", "spectrum"})["geometry"],
            "paper");
  Json({"simulate", "sky", "--grid", "32", "--count", "5"});
  EXPECT_THAT(Client({"evaluate", "model", "--dataset", "sky"}).out,
              testing::AllOf(HasSubstr("leaks τ"), HasSubstr("another geometry")));
}

TEST_F(InferenceTest, SimulatesFromAUsersTables) {
  // P = A/k² has σ8² = A · 3/(10π · 8 Mpc/h).
  Spill(File("power.txt"), "# k P\n1e-4 5e9\n100 5e-3\n");
  Spill(File("runs.csv"), "k0,zbar,alpha\n1,8.5,0.2\n0.5,7,0.6\n");
  const Words tables = {"--grid",
                        "48",
                        "--box",
                        "4000",
                        "--power",
                        File("power.txt"),
                        "--parameters",
                        File("runs.csv"),
                        "--cosmology",
                        "h=0.7",
                        "--redshift",
                        "5.5:12",
                        "--tau-convention",
                        "volume"};
  const auto simulate = [&](Words words) {
    words.insert(words.end(), tables.begin(), tables.end());
    return words;
  };
  const auto dataset = Json(simulate({"simulate", "own"}));
  EXPECT_NEAR(dataset["simulation"]["cosmology"]["sigma8"], std::sqrt(50 * 3 / (80 * M_PI)), 1e-3);
  EXPECT_EQ(dataset["simulation"]["cosmology"]["h"], 0.7);
  EXPECT_EQ(dataset["simulation"]["zbar"], nlohmann::json({7, 8.5}));
  EXPECT_EQ(dataset["tau_convention"], "volume-weighted, no He III");
  EXPECT_GT(dataset["field_deg"], 2 * 16.29);
  Json({"dataset", "export", "own", File("own.h5")});
  EXPECT_THAT(HighFive::File(File("own.h5")).getDataSet("alpha").read<std::vector<double>>(),
              testing::ElementsAre(0.2, 0.6));
  EXPECT_THAT(Client({"dataset", "show", "own"}).out, HasSubstr("power: 2 rows"));
  ExpectOneLine(Client(simulate({"simulate", "more", "--count", "9"})), 2, "leave those out");
}

TEST_F(InferenceTest, AnExportHoldsAllThatRemakesItsMaps) {
  const auto dataset =
      Json({"simulate", "drawn", "--grid", "48x32x32", "--count", "3", "--alpha", "0.5"});
  Json({"dataset", "export", "drawn", File("drawn.h5")});
  const HighFive::File file(File("drawn.h5"));
  EXPECT_THAT(file.getDataSet("ksz_maps").getDimensions(), testing::ElementsAre(3, 32, 32));
  EXPECT_EQ(file.getDataSet("ksz_maps").getAttribute("units").read<std::string>(), "dT/T");
  EXPECT_NEAR(file.getDataSet("ksz_maps").getAttribute("field_deg").read<double>(), 16.286 * 2 / 3,
              0.001);
  EXPECT_THAT(file.getDataSet("alpha").read<std::vector<double>>(), testing::Each(0.5));
  EXPECT_THAT(file.getDataSet("ionized_by_mass").getDimensions(), testing::ElementsAre(3, 301));

  Json({"simulate", "again", "--grid", "48x32x32", "--count", "3", "--alpha", "0.5", "--seed",
        dataset["simulation"]["seed"].dump()});
  ExpectOneLine(Client({"dataset", "export", "again", File("drawn.h5")}), 2, "--force replaces it");
  Json({"dataset", "export", "again", File("again.h5")});
  EXPECT_EQ(Pixels(File("again.h5")), Pixels(File("drawn.h5")));
}

}  // namespace
}  // namespace ksztau
