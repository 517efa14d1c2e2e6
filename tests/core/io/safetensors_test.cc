#include "core/io/safetensors.h"

#include "core/base/random.h"
#include "tests/support/temp_folder.h"
#include "tests/support/throws.h"

namespace ksztau {
namespace {

constexpr FileFormat kFormat{.name = "sample", .version = 2};

class SafetensorsTest : public testing::Test {
 protected:
  SafetensorsTest() {
    WriteSafetensors(path_, kFormat,
                     {{"a", ArrayView::Of(floats_, {3})}, {"b", ArrayView::Of(doubles_, {2, 1})}},
                     {{"note", "τ"}});
  }

  std::vector<float> floats_ = {1, 2, 3};
  std::vector<double> doubles_ = {0.5, -1};
  TempFolder folder_;
  std::filesystem::path path_ = folder_ / "file";
};

TEST_F(SafetensorsTest, GivesBackWhatWasWritten) {
  const SafetensorsFile file(path_, kFormat);
  EXPECT_THAT(file.Values<float>("a", {3}), testing::ElementsAreArray(floats_));
  EXPECT_THAT(file.Values<double>("b", {2, 1}), testing::ElementsAreArray(doubles_));
  EXPECT_EQ(file.Text("note"), "τ");
  EXPECT_REFUSAL(file.Values<float>("a", {4}), std::runtime_error, "a should be F32 of shape [4]");
  EXPECT_REFUSAL(file.Array("c"), std::runtime_error, "lacks the array c");
}

TEST_F(SafetensorsTest, OpensEarlierVersionsButNotLaterOnes) {
  EXPECT_NO_THROW(SafetensorsFile(path_, {"sample", 3}));
  EXPECT_REFUSAL(SafetensorsFile(path_, {"sample", 1}), std::runtime_error, "format version 2");
  EXPECT_REFUSAL(SafetensorsFile(path_, {"model", 2}), std::runtime_error, "not a model");
}

TEST_F(SafetensorsTest, RefusesEveryTruncation) {
  const std::string whole = Slurp(path_);
  for (size_t size = 0; size < whole.size(); ++size) {
    Spill(path_, whole.substr(0, size));
    EXPECT_REFUSAL(SafetensorsFile(path_, kFormat), std::runtime_error, "cut short");
  }
}

TEST_F(SafetensorsTest, DamageIsRefusedOrKeepsArraysWhole) {
  const std::string whole = Slurp(path_);
  Random random(1, RandomStream::kSplit);
  int refused = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::string damaged = whole;
    damaged[random.Below(std::ssize(whole))] = "0189-[]{\"\xff"[random.Below(10)];
    Spill(path_, damaged);
    try {
      EXPECT_EQ(SafetensorsFile(path_, kFormat).Values<float>("a", {3}).size(), 3);
    } catch (const std::runtime_error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 500);
}

TEST_F(SafetensorsTest, AFullDiskIsAnError) {
  EXPECT_REFUSAL(WriteSafetensors("/dev/full", kFormat, {}), std::system_error, "No space left");
}

}  // namespace
}  // namespace ksztau
