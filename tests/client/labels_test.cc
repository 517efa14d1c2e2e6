#include "client/formats/labels.h"

#include <random>

#include "client/error.h"
#include "tests/support/temp_folder.h"
#include "tests/support/throws.h"

namespace ksztau::client {
namespace {

using testing::ElementsAre;
using Counts = std::vector<std::pair<std::string, int>>;

std::vector<double> Tau(const std::string& table, const Counts& counts) {
  const TempFolder folder;
  Spill(folder / "labels", table);
  std::vector<NamedInfo> files;
  for (const auto& [name, count] : counts) {
    files.emplace_back().name = name;
    files.back().info.count = count;
  }
  ApplyLabels(ReadLabelTable(folder / "labels"), files);
  std::vector<double> tau;
  for (const NamedInfo& file : files)
    tau.insert(tau.end(), file.info.true_tau.begin(), file.info.true_tau.end());
  return tau;
}

TEST(Labels, AreReadAsPeopleSaveThem) {
  for (const char* table :
       {"0.05\n0.06\n", "# tau\n5e-2\n6e-2\n", "# tau of each map\n0.05\n0.06\n# tau ends\n",
        "\xEF\xBB\xBFτ\r\n0,05\r\n0,06", ",tau\n0,0.05\n1,0.06\n",
        "# index tau\n1.000000000000000000e+00 0.06\n0.000000000000000000e+00 0.05\n",
        "index;Tau\n2;0,06\n1;0,05\n", "# tau of each map\nz,tau\n8,0.05\n9,0.06\n",
        "My tau list\n\nz tau\n8 0.05\n9 0.06\n"}) {
    EXPECT_THAT(Tau(table, {{"maps.npy", 2}}), ElementsAre(0.05, 0.06)) << table;
  }
}

TEST(Labels, FindTheirFilesInAnyOrder) {
  EXPECT_THAT(Tau("file,tau\nb/m.npy,0.06\nunused.npy,0.5\n\"x, y.npy\",0.07\n./a/m.npy,0.05\n",
                  {{"runs/a/m.npy", 1}, {"runs/b/m.npy", 1}, {"runs/x, y.npy", 1}}),
              ElementsAre(0.05, 0.06, 0.07));
}

TEST(Labels, AreRefusedWhereTheMatchIsInDoubt) {
  EXPECT_REFUSAL(Tau("0.05\n", {{"a", 2}}), Error, "2 maps but 1 labels");
  EXPECT_REFUSAL(Tau("0.05\n0.06\n", {{"run10", 1}, {"run2", 1}}), Error, "order is in doubt");
  EXPECT_REFUSAL(Tau("file,tau\nm,0.05\n", {{"a/m", 1}, {"b/m", 1}}), Error,
                 "could mean a/m or b/m");
  EXPECT_REFUSAL(Tau("file,tau\na,0.05\n", {{"b", 1}}), Error, "no row for b");
  EXPECT_REFUSAL(Tau("file,tau\na,0.05\na,0.06\n", {{"a", 1}}), Error, "1 maps but 2 labels");
  EXPECT_REFUSAL(Tau("index,tau\n0,0.05\n0,0.06\n", {{"a", 2}}), Error, "index 0 exactly once");
  for (const char* table :
       {"path,tau\nx/b.npy,0.05\nx/a.npy,0.06\n", "run,tau\nb,0.05\na,0.06\n"}) {
    EXPECT_REFUSAL(Tau(table, {{"a.npy", 1}, {"b.npy", 1}}), Error, "column 1 of the labels seems");
  }
  EXPECT_REFUSAL(Tau(",tau\n1,0.05\n0,0.06\n", {{"a", 2}}), Error, "in another order");
  EXPECT_REFUSAL(Tau("tau,seed\n0.05,1.23E+12\n", {{"a", 1}}), Error, "not a whole number");
  EXPECT_REFUSAL(Tau("8 0.05\n9 0.06\n", {{"a", 2}}), Error, "head its column tau");
}

TEST(Labels, ADamagedTableIsRefusedOrLabelsEachMap) {
  const std::string whole = "file,index,tau,seed\na,1,0.06,7\na,0,0.05,7\nb,0,0.07,8\n";
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int refused = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::string damaged = whole;
    damaged[random() % damaged.size()] = "01,; \n\"#./"[random() % 10];
    try {
      EXPECT_EQ(Tau(damaged, {{"a", 2}, {"b", 1}}).size(), 3) << damaged;
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace ksztau::client
