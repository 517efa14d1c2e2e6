#include "client/formats/sky.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <regex>

#include "client/error.h"
#include "proto/conventions.h"

namespace ksztau::client {

std::optional<v1::Units> ParseUnits(std::string_view text) {
  // The first two are the micro sign and the Greek letter.
  const std::string plain = absl::StrReplaceAll(absl::AsciiStrToLower(text), {{"µ", "u"},
                                                                              {"μ", "u"},
                                                                              {"mu", "u"},
                                                                              {"micro", "u"},
                                                                              {"Δ", "d"},
                                                                              {"delta", "d"},
                                                                              {"kelvin", "k"},
                                                                              {"cmb", ""},
                                                                              {"_", ""},
                                                                              {" ", ""}});
  if (plain == "uk") return v1::UNITS_MICROKELVIN;
  if (plain == "k") return v1::UNITS_KELVIN;
  if (plain == "dt/t") return v1::UNITS_FRACTION;
  return std::nullopt;
}

KnownSky DescribeSky(const MapInfo& file, const Sky& flags) {
  const std::optional<v1::Units> stated = file.units ? ParseUnits(*file.units) : std::nullopt;
  // A flag may explain an odd spelling, but not stand in for a unit that is plainly another.
  static const std::regex kOtherUnits("^ *(m|n|milli|nano) ?k|jy|rj|\\^2", std::regex::icase);
  if (file.units && flags.units && stated != flags.units &&
      (stated || std::regex_search(*file.units, kOtherUnits))) {
    Reject("its units are {:?}, which --units contradicts", *file.units);
  }
  if (file.field_deg && flags.field_deg && !SameField(*file.field_deg, *flags.field_deg)) {
    Reject("it is {:.4g}° across, but --field-deg says {:.4g}°", *file.field_deg, *flags.field_deg);
  }
  const Sky sky{.units = stated ? stated : flags.units,
                .field_deg = file.field_deg ? file.field_deg : flags.field_deg};
  if (!sky.units && file.units) {
    Reject(
        "its units, {:?}, are unknown; if they are one of uK, K and dT/T, say which with "
        "--units",
        *file.units);
  }
  if (!sky.units || !sky.field_deg) {
    const bool both = !sky.units && !sky.field_deg;
    Reject("it does not give its {}{}{}; pass {}{}{}{}", sky.units ? "" : "units",
           both ? " or its " : "", sky.field_deg ? "" : "field of view",
           sky.units ? "" : "--units uK|K|dT/T", both ? " and " : "",
           sky.field_deg ? "" : "--field-deg DEG",
           file.authors_layout
               ? " (the paper's authors' maps are in dT/T, and 16.29° across, not 20°)"
               : "");
  }
  return {.units = *sky.units, .field_deg = *sky.field_deg};
}

}  // namespace ksztau::client
