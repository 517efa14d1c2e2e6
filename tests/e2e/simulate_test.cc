#include <highfive/highfive.hpp>
#include <set>

#include "tests/e2e/service_test.h"

namespace ksztau {
namespace {

class SimulateTest : public ServiceTest {
 protected:
  template <typename T>
  T Exported(const std::string& name, Words options = {}) {
    options.insert(options.begin(), {"dataset", "export", "maps", File("maps.h5"), "--force"});
    Json(options);
    return HighFive::File(File("maps.h5")).getDataSet(name).read<T>();
  }
};

TEST_F(SimulateTest, MapsOfOneBoxStayInOneSplit) {
  const auto dataset =
      Json({"simulate", "maps", "--grid", "32", "--count", "180", "--maps-per-box", "3"});
  EXPECT_EQ(dataset["device"], Json({"status"})["device"]);
  const auto seeds = Exported<std::vector<uint64_t>>("seed");
  EXPECT_EQ(std::set(seeds.begin(), seeds.end()).size(), 60);
  EXPECT_EQ(seeds[2], seeds[0]);
  EXPECT_EQ(Json({"train", "m", "--dataset", "maps", "--recipe", "spectrum"})["test_maps"], 27);
  EXPECT_EQ(Json({"evaluate", "m"})["n"], 27);

  Json({"simulate", "few", "--grid", "32", "--count", "90", "--maps-per-box", "3"});
  ExpectOneLine(Client({"train", "m", "--dataset", "few"}), 2, "30 independent ones");
}

TEST_F(SimulateTest, BandPowersComeOnRequest) {
  Json({"simulate", "maps", "--preset", "standard", "--count", "5", "--seed", "1", "--zbar", "8",
        "--alpha", "0.5", "--k0", "1.05", "--b0", "0.45"});
  const Words edges = {"--edges", "1000,1500,2000"};
  const auto bands = Json({"dataset", "bands", "maps", edges[0], edges[1]});
  using Table = std::vector<std::vector<double>>;
  const Table powers = bands["band_powers"];
  ASSERT_EQ(powers.size(), 5);
  double mean = 0;
  for (const auto& map : powers) mean += map.at(1) / 5;
  EXPECT_NEAR(mean, 1.90, 0.3);  // See docs/physics.md; single maps scatter by 0.2.
  EXPECT_EQ(Exported<Table>("band_powers", edges), powers);
  EXPECT_EQ(Exported<std::vector<double>>("band_edges", {"--bands"}),
            Json({"dataset", "bands", "maps"})["band_edges"].get<std::vector<double>>());

  ExpectOneLine(Client({"dataset", "bands", "maps", "--edges", "9000,9999"}), 2, "is empty");
  ExpectOneLine(Client({"dataset", "export", "maps", File("no.h5"), "--edges", "5"}), 2, "edges");
  EXPECT_FALSE(std::filesystem::exists(File("no.h5")));
}

}  // namespace
}  // namespace ksztau
