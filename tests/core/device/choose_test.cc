#include "core/base/error.h"
#include "core/device/device.h"
#include "tests/support/throws.h"

namespace ksztau {
namespace {

GpuSurvey Two() { return {{{0, "first", 1}, {1, "second", 2}}, ""}; }
GpuSurvey None() { return {{}, "the reason"}; }

TEST(ChooseDevice, AutoTakesAGpuIfThereIsOne) {
  EXPECT_EQ(ChooseDevice("auto", Two).name, "first");
  EXPECT_FALSE(ChooseDevice("auto", None).IsGpu());
}

TEST(ChooseDevice, TakesWhatIsNamed) {
  EXPECT_FALSE(ChooseDevice("cpu", nullptr).IsGpu());
  EXPECT_EQ(ChooseDevice("cuda", Two).name, "first");
  EXPECT_EQ(ChooseDevice("cuda:1", Two).name, "second");
}

TEST(ChooseDevice, RefusesWhatIsNotThere) {
  EXPECT_REFUSAL(ChooseDevice("cuda", None), InvalidInput, "cannot use cuda: the reason");
  EXPECT_REFUSAL(ChooseDevice("cuda:2", Two), InvalidInput, "the last GPU is cuda:1");
  for (const char* request : {"", "gpu", "cuda:", "cuda:-1", "cuda:99999999999", "auto:0"}) {
    EXPECT_REFUSAL(ChooseDevice(request, Two), InvalidInput, "auto, cpu, cuda or cuda:N");
  }
}

}  // namespace
}  // namespace ksztau
