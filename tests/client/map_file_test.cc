#include "client/formats/map_file.h"

#include <random>

#include "client/error.h"
#include "tests/support/npy.h"
#include "tests/support/temp_folder.h"
#include "tests/support/throws.h"

namespace ksztau::client {
namespace {

// tests/data/make_map_files.py describes these files.
std::string Sample(const std::string& name) { return KSZTAU_TEST_DATA "/map_files/" + name; }

TEST(MapFile, EveryFormGivesTheSamePixels) {
  for (const auto& [name, count] : {std::pair{"one.npy", 1},
                                    {"stack_big_endian.npy", 3},
                                    {"stack_fortran.npy", 3},
                                    {"version_2.npy", 1},
                                    {"authors.h5", 3},
                                    {"ksz_2lpt.h5", 1},
                                    {"compressed.h5", 3},
                                    {"several.h5:/first", 1}}) {
    SCOPED_TRACE(name);
    const auto file = OpenMapFile(Sample(name));
    ASSERT_EQ(file->info().count, count);
    EXPECT_EQ(file->info().height, 16);
    EXPECT_EQ(file->info().width, 18);
    const int first = count == 1 ? 0 : 1;
    const std::vector<float> pixels = file->Read(first, count - first);
    ASSERT_EQ(pixels.size(), 288 * (count - first));
    for (int i = 0; i < std::ssize(pixels); ++i) {
      ASSERT_EQ(pixels[i], 1000 * (first + i / 288) + i % 288);
    }
  }
}

TEST(MapFile, ReportsWhatAFileSaysAndNoMore) {
  const MapInfo authors = OpenMapFile(Sample("authors.h5"))->info();
  EXPECT_EQ(authors.units, std::nullopt);
  EXPECT_EQ(authors.field_deg, std::nullopt);
  EXPECT_THAT(authors.true_tau, testing::ElementsAre(0.05, 0.06, 0.07));
  const MapInfo run = OpenMapFile(Sample("ksz_2lpt.h5"))->info();
  EXPECT_EQ(run.units, "dT/T");
  EXPECT_THAT(run.field_deg, testing::Optional(testing::DoubleNear(16.286, 0.001)));
  const MapInfo compressed = OpenMapFile(Sample("compressed.h5"))->info();
  EXPECT_EQ(compressed.units, "uK");
  EXPECT_EQ(compressed.field_deg, 16);
  EXPECT_EQ(OpenMapFile(Sample("several.h5:/first"))->info().units, "µK");
}

TEST(MapFile, NamesWhyAnHdf5FileCannotBeUsed) {
  for (const auto& [name, reason] : {std::pair{"absent.h5", "No such file"},
                                     {"", "not a regular file"},
                                     {"several.h5", "choose one as FILE:/first"},
                                     {"several.h5:/third", "no dataset /third"},
                                     {"several.h5:/integers", "floating-point"},
                                     {"compressed.h5:/ell", "its shape is (10)"},
                                     {"traps.h5:/huge", "not written in full"},
                                     {"traps.h5:/unfinished", "not written in full"},
                                     {"traps.h5:/link", "another file"},
                                     {"traps.h5:/external", "another file"},
                                     {"traps.h5:/virtual", "another file"}}) {
    EXPECT_REFUSAL(OpenMapFile(Sample(name)), Error, reason) << name;
  }
}

TEST(MapFile, NamesWhyOtherContentsCannotBeUsed) {
  const TempFolder folder;
  const std::vector<float> pixels(256);
  for (const auto& [contents, reason] : std::vector<std::pair<std::string, std::string>>{
           {"", "not an HDF5, FITS, .npy or .npz file"},
           {"SIMPLE  =", "cut short"},
           {"x,y\n1,2\n", "not an HDF5, FITS, .npy or .npz file"},
           {Slurp(Sample("authors.h5")).substr(0, 3000), "truncated"},
           {Npy(pixels, "16, 17"), "cut short by 64 bytes"},
           {Npy(pixels, "256,"), "its shape is (256)"},
           {Npy(pixels, "0, 16, 16"), "empty"},
           {Npy(pixels, "99999999999, 99999999999"), "the limit is 4096"},
           {Npy(pixels, "16, 16", "<i4"), "float32 or float64"},
           {Npy(pixels, "16, 16", "|O"), "float32 or float64"}}) {
    Spill(folder / "file", contents);
    EXPECT_REFUSAL(OpenMapFile(folder / "file"), Error, reason);
  }
}

TEST(MapFile, ADamagedNpyHeaderIsRefusedOrStaysWithinTheFile) {
  const TempFolder folder;
  const std::string whole = Slurp(Sample("stack_fortran.npy"));
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int refused = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string damaged = whole;
    for (int i = 0; i < 2; ++i) damaged[6 + random() % 70] = "0189(),:' TF\xff"[random() % 13];
    Spill(folder / "file", damaged);
    try {
      const auto file = OpenMapFile(folder / "file");
      EXPECT_LE(file->Read(0, file->info().count).size(), 3 * 288 + 32);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace ksztau::client
