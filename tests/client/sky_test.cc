#include "client/formats/sky.h"

#include "client/error.h"
#include "tests/support/throws.h"

namespace ksztau::client {
namespace {

KnownSky Describe(std::optional<std::string> units, std::optional<double> field_deg, Sky flags,
                  bool authors = false) {
  MapInfo file;
  file.units = std::move(units);
  file.field_deg = field_deg;
  file.authors_layout = authors;
  return DescribeSky(file, flags);
}

TEST(Units, AreReadAsPeopleSpellThem) {
  for (const char* text : {"uK", "µK", "μK", "muK", "uK_CMB", "microkelvin", " uK "}) {
    EXPECT_EQ(ParseUnits(text), v1::UNITS_MICROKELVIN) << text;
  }
  for (const char* text : {"K", "K_CMB", "Kelvin"}) {
    EXPECT_EQ(ParseUnits(text), v1::UNITS_KELVIN) << text;
  }
  for (const char* text : {"dT/T", "ΔT/T", "Delta T / T_CMB"}) {
    EXPECT_EQ(ParseUnits(text), v1::UNITS_FRACTION) << text;
  }
  for (const char* text : {"", "mK", "K_RJ", "MJy/sr"}) {
    EXPECT_EQ(ParseUnits(text), std::nullopt) << text;
  }
}

TEST(Sky, FlagsFillInWhatAFileLeavesOut) {
  const KnownSky sky =
      Describe(std::nullopt, 16.286, {.units = v1::UNITS_KELVIN, .field_deg = 16.3});
  EXPECT_EQ(sky.units, v1::UNITS_KELVIN);
  EXPECT_EQ(sky.field_deg, 16.286);
}

TEST(Sky, IsNeverGuessed) {
  EXPECT_REFUSAL(Describe({}, {}, {}), Error, "pass --units uK|K|dT/T and --field-deg DEG");
  EXPECT_REFUSAL(Describe("uK", {}, {}), Error, "its field of view; pass --field-deg DEG");
  EXPECT_REFUSAL(Describe({}, {}, {}, /*authors=*/true), Error, "16.29° across, not 20°");
  EXPECT_REFUSAL(Describe("Jy", 16, {}), Error, "\"Jy\", are unknown");
  EXPECT_REFUSAL(Describe("uK", 16, {.units = v1::UNITS_KELVIN, .field_deg = {}}), Error,
                 "contradicts");
  EXPECT_REFUSAL(Describe("uK", 16, {.units = {}, .field_deg = 20}), Error,
                 "16° across, but --field-deg says 20°");
}

}  // namespace
}  // namespace ksztau::client
