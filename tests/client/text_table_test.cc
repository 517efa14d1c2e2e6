#include "client/formats/text_table.h"

#include "client/error.h"
#include "tests/support/temp_folder.h"
#include "tests/support/throws.h"

namespace ksztau::client {
namespace {

class TextTableTest : public testing::Test {
 protected:
  NumberRows Plain(const std::string& text) {
    Spill(folder_ / "table", text);
    return ReadPlainTable(folder_ / "table", 2);
  }

  NumberRows Named(const std::string& text) {
    Spill(folder_ / "table", text);
    return ReadNamedColumns(folder_ / "table", {"zbar", "k0"}, {"seed"});
  }

  TempFolder folder_;
};

TEST_F(TextTableTest, PlainTablesAreReadAsTheyAreSaved) {
  for (const char* text :
       {"0.1 2000\n1.5 30\n", "#  k/h   P\n   0.100000E+00   0.2D+04\n\n 1.5\t30",
        "\xEF\xBB\xBFk,P\r\n0.1, 2000\r\n1.5,30\r\n,\r\n", "Run 3\rk;P\r0,1;2000;\r1,5;30;\r",
        "\"0,1\",\"2000\"\n\"1,5\",\"30\"\n", "0,1\t2000\n# note\n1,5\t30\n",
        "0,1 2000\n1,5 30\n"}) {
    EXPECT_EQ(Plain(text), (NumberRows{{0.1, 2000}, {1.5, 30}})) << text;
  }
}

TEST_F(TextTableTest, NamedColumnsAreFoundInAnyOrder) {
  for (const char* text : {"zbar,k0\n8,0.5\n7.5,1\n", "# k_0 Z_bar\n0.5 8\n1 7.5\n",
                           "My runs\n\nlabel,K0,zbar,note\n\"a, b\",0.5,8,\n,1,7.5,late\n",
                           "zbar;k0\n8;0,5\n7,5;1\n"}) {
    EXPECT_EQ(Named(text), (NumberRows{{8, 0.5}, {7.5, 1}})) << text;
  }
}

TEST_F(TextTableTest, NamesWhatIsWrongOrAmbiguous) {
  EXPECT_REFUSAL(Plain(""), Error, "no line of 2 numbers");
  EXPECT_REFUSAL(Plain("1 2 3\n"), Error, "line 1 has 3 columns, not 2");
  EXPECT_REFUSAL(Plain("1 2\n3 x\n"), Error, "line 2 has \"x\"");
  EXPECT_REFUSAL(Plain("0.1\t2,000\n"), Error, "one decimal mark");
  EXPECT_REFUSAL(Plain(std::string("1\0 \0", 4)), Error, "not UTF-8");
  EXPECT_REFUSAL(Named("8,0.5\n"), Error, "no line has the headings zbar, k0");
  EXPECT_REFUSAL(Named("zbar,k0\n#REF!,1\n8,1\n"), Error, "line 2 has \"#REF!\"");
  EXPECT_REFUSAL(Named("zbar,k0\n"), Error, "no rows");
  EXPECT_REFUSAL(Named("zbar,k0\n8,0,5\n"), Error, "line 2 has 3 columns");
  EXPECT_REFUSAL(Named("zbar,k0\n,1\n"), Error, "line 2 has \"\"");
  EXPECT_REFUSAL(Named("run zbar k0 note\n8 1 2\n"), Error, "line 2 has 3 columns, not 4");
  EXPECT_REFUSAL(Named("zbar,k0,seed\n8,1,3\n"), Error, "column seed is not supported");
  EXPECT_REFUSAL(ReadPlainTable(folder_ / "absent", 2), Error, "No such file");
  EXPECT_REFUSAL(ReadPlainTable(folder_ / "", 2), Error, "Is a directory");
}

}  // namespace
}  // namespace ksztau::client
