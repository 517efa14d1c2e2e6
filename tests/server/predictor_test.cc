#include "server/serving/predictor.h"

#include <latch>

#include "core/io/shard.h"
#include "server/shared/errors.h"
#include "tests/support/throws.h"

namespace ksztau::server {
namespace {

namespace fs = std::filesystem;

const fs::path kStored = KSZTAU_TEST_DATA "/stored-v1";
const fs::path kShard = kStored / "datasets/1/shard-000000.safetensors";
const std::array<fs::path, 2> kModels = {kStored / "models/2/model.safetensors",
                                         kStored / "models/3/model.safetensors"};

// The predictor is busy until Release, so that calls pile up.
class PredictorTest : public testing::Test {
 protected:
  void SetUp() override {
    blocker_ = std::jthread([&] {
      predictor_.Run([&] {
        busy_.count_down();
        released_.wait();
      });
    });
    busy_.wait();
  }

  void AwaitWaiting(size_t calls) {
    while (predictor_.Waiting() < calls) std::this_thread::yield();
  }

  void Release() { released_.count_down(); }

  std::future<double> Ask(int model, int64_t map, bool abandoned = false) {
    return std::async(std::launch::async, [=, this] {
      return predictor_.Predict(kModels.at(model), {&maps_[map].ksz, 1}, [=] { return abandoned; })
          .at(0)
          .tau;
    });
  }

  MapSet maps_{{&kShard, 1}};
  Predictor predictor_{1, {}, int64_t{1} << 30};
  std::latch busy_{1};
  std::latch released_{1};
  std::jthread blocker_;
};

TEST_F(PredictorTest, GivesEachCallOfABatchItsOwnAnswer) {
  std::vector<std::future<double>> answers(12);
  for (int i = 0; i < 12; ++i) answers[i] = Ask(i % 2, i);
  AwaitWaiting(12);
  Release();
  for (int i = 0; i < 12; ++i) EXPECT_NEAR(answers[i].get(), Ask(i % 2, i).get(), 1e-7) << i;
}

TEST_F(PredictorTest, DropsACallThatNobodyWaitsFor) {
  EXPECT_THROW(Ask(0, 0, /*abandoned=*/true).get(), Abandoned);
  EXPECT_EQ(predictor_.Waiting(), 0);
  Release();
  EXPECT_EQ(predictor_.ResidentBytes(), 0);
}

TEST_F(PredictorTest, RefusesCallsPastItsQueueAndAnswersTheRest) {
  std::vector<std::future<double>> answers(256);
  for (std::future<double>& answer : answers) answer = Ask(1, 0);
  AwaitWaiting(256);
  EXPECT_REFUSAL(Ask(1, 0).get(), Exhausted, "too many predictions");
  Release();
  for (std::future<double>& answer : answers) EXPECT_GT(answer.get(), 0);
}

TEST(ResidentModels, KeepsToItsBudget) {
  const auto bytes_after_both = [](int64_t budget) {
    ResidentModels models({}, budget);
    for (const fs::path& file : kModels) models.Get(file);
    return models.bytes();
  };
  const int64_t both = bytes_after_both(int64_t{1} << 30);
  EXPECT_EQ(bytes_after_both(both), both);
  EXPECT_EQ(bytes_after_both(both - 1), bytes_after_both(0));
  EXPECT_LT(bytes_after_both(0), both);
}

}  // namespace
}  // namespace ksztau::server
