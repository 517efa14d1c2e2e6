#include "server/jobs/machine.h"

#include <gmock/gmock.h>

#include <map>

#include "tests/support/temp_folder.h"

namespace ksztau::server {
namespace {

Resources Limited(const std::string& membership, const std::map<std::string, std::string>& files) {
  const TempFolder mount;
  for (const auto& [name, contents] : files) {
    std::filesystem::create_directories((mount / name).parent_path());
    Spill(mount / name, contents);
  }
  Spill(mount / "membership", membership);
  Resources resources{.cores = 16, .memory_bytes = 1000};
  ApplyCgroupLimits(mount / "membership", mount / "", resources);
  return resources;
}

TEST(Cgroups, TheTightestAncestorCounts) {
  EXPECT_THAT(Limited("0::/job/step\n", {{"job/memory.max", "300\n"},
                                         {"job/step/memory.max", "max\n"},
                                         {"job/cpu.max", "max 100000\n"},
                                         {"job/step/cpu.max", "250000 100000\n"},
                                         {"other/memory.max", "1\n"}}),
              testing::FieldsAre(3, 300, 0));
}

TEST(Cgroups, AContainerOfVersion1SeesItsLimitAtTheTop) {
  EXPECT_THAT(Limited("5:memory:/docker/1f\n3:cpu,cpuacct:/docker/1f\n",
                      {{"memory/memory.limit_in_bytes", "400\n"},
                       {"cpu,cpuacct/cpu.cfs_quota_us", "-1\n"},
                       {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"}}),
              testing::FieldsAre(16, 400, 0));
}

}  // namespace
}  // namespace ksztau::server
