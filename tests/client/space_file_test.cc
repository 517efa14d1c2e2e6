#include "client/formats/space_file.h"

#include "client/error.h"
#include "tests/support/temp_folder.h"
#include "tests/support/throws.h"

namespace ksztau::client {
namespace {

std::vector<v1::Axis> Read(const std::string& text) {
  const TempFolder folder;
  Spill(folder / "space.toml", text);
  return ReadSpace(folder / "space.toml");
}

TEST(SpaceFile, ReadsEveryKindAsEditorsSaveIt) {
  const std::vector<v1::Axis> space = Read(
      "\xEF\xBB\xBF# mine\r\nlr = { log = [1e-4, 1] }\r\nhead = { integer = [16, 64], count = 2 "
      "}\r\n"
      "[depths]\r\nchoice = [[2, 2], \"2,6\", 4, 0.5, true]");
  ASSERT_EQ(space.size(), 3);
  EXPECT_THAT(space[0].choice().values(), testing::ElementsAre("2,2", "2,6", "4", "0.5", "true"));
  EXPECT_EQ(space[1].integer().high(), 64);
  EXPECT_EQ(space[1].count(), 2);
  EXPECT_EQ(space[2].setting(), "lr");
  EXPECT_EQ(space[2].log().low(), 1e-4);
  EXPECT_EQ(space[2].log().high(), 1);
}

TEST(SpaceFile, NamesTheLineAndTheCause) {
  EXPECT_REFUSAL(Read(""), Error, "names no setting");
  EXPECT_REFUSAL(Read("\nlr: 1"), Error, "line 2: this is not TOML");
  for (const char* text : {"[\n", "lr = µ", "шаг = 1"}) {
    EXPECT_REFUSAL(Read(text), Error, "line 1: this is not TOML");
  }
  EXPECT_REFUSAL(Read("lr = [1, 2]"), Error, "lr needs exactly one of");
  EXPECT_REFUSAL(Read("lr = { log = [1, 2], linear = [1, 2] }"), Error, "exactly one of");
  EXPECT_REFUSAL(Read("lr = { uniform = [1, 2] }"), Error, "uniform is not log");
  EXPECT_REFUSAL(Read("lr = { log = [0,1, 0,5] }"), Error, "decimal points");
  EXPECT_REFUSAL(Read("head = { integer = [1, 2], count = 1.5 }"), Error, "whole number");
}

}  // namespace
}  // namespace ksztau::client
