#include "client/formats/fits_maps.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fitsio.h>

#include <array>
#include <cmath>
#include <filesystem>
#include <limits>
#include <map>
#include <numbers>
#include <set>

#include "client/error.h"
#include "proto/conventions.h"

namespace ksztau::client {
namespace {

constexpr double kRadiansPerDegree = std::numbers::pi / 180;

void Check(int status) {
  if (status == 0) return;
  if (status == END_OF_FILE || status == READ_ERROR) Reject("it is cut short");
  std::array<char, FLEN_STATUS> text{};
  fits_get_errstatus(status, text.data());
  Reject("it cannot be read as FITS: {}", text.data());
}

// An open file, at one of its parts.
class Fits {
 public:
  explicit Fits(const std::string& path) {
    int status = 0;
    fitsfile* file = nullptr;
    // Its other functions take brackets and prefixes in a name as commands.
    Check(fits_open_diskfile(&file, std::filesystem::absolute(path).c_str(), READONLY, &status));
    file_.reset(file, [](fitsfile* open) {
      int only_read = 0;
      fits_close_file(open, &only_read);
    });
  }

  // From 0. False past the last.
  bool MoveTo(int part) {
    int status = 0;
    return fits_movabs_hdu(file_.get(), part + 1, nullptr, &status) == 0;
  }

  // Fastest axis first. Empty for a table.
  std::vector<LONGLONG> Lengths() const {
    int status = 0;
    int type = 0;
    int axes = 0;
    Check(fits_get_hdu_type(file_.get(), &type, &status));
    if (type != IMAGE_HDU) return {};
    Check(fits_get_img_dim(file_.get(), &axes, &status));
    std::vector<LONGLONG> lengths(axes);
    Check(fits_get_img_sizell(file_.get(), axes, lengths.data(), &status));
    return lengths;
  }

  // Slowest axis first, without leading ones of length 1.
  std::vector<uint64_t> Shape() const {
    const std::vector<LONGLONG> lengths = Lengths();
    std::vector<uint64_t> shape;
    for (size_t axis = lengths.size(); axis-- > 0;) {
      if (axis < 2 || lengths[axis] != 1) shape.push_back(lengths[axis]);
    }
    return shape;
  }

  // The CTYPE of the axis along which maps are stacked.
  std::string StackType() const {
    const std::vector<LONGLONG> lengths = Lengths();
    for (size_t axis = 2; axis < lengths.size(); ++axis) {
      if (lengths[axis] != 1) return Text(fmt::format("CTYPE{}", axis + 1));
    }
    return "";
  }

  std::string Text(const std::string& key) const {
    std::array<char, FLEN_VALUE> value{};
    return ReadKey(key, TSTRING, value.data()) ? value.data() : "";
  }

  std::optional<double> Number(const std::string& key) const {
    double value = 0;
    return ReadKey(key, TDOUBLE, &value) ? std::optional(value) : std::nullopt;
  }

  // Blank pixels come as NaN.
  std::vector<float> Pixels(int64_t first, int64_t count) const {
    std::vector<float> pixels(count);
    float blank = std::numeric_limits<float>::quiet_NaN();
    int any_blank = 0;
    int status = 0;
    Check(fits_read_img(file_.get(), TFLOAT, first + 1, count, &blank, pixels.data(), &any_blank,
                        &status));
    return pixels;
  }

 private:
  bool ReadKey(const std::string& key, int type, void* value) const {
    int status = 0;
    fits_read_key(file_.get(), type, key.c_str(), value, nullptr, &status);
    if (status == KEY_NO_EXIST || status == VALUE_UNDEFINED) return false;
    if (status != 0) Reject("its header's {} cannot be read", key);
    return true;
  }

  std::shared_ptr<fitsfile> file_;
};

void MoveToMaps(Fits& fits, const std::string& part) {
  std::map<std::string, int> numbers;
  std::vector<std::string> candidates;
  for (int number = 0; fits.MoveTo(number); ++number) {
    if (fits.Text("PIXTYPE") == "HEALPIX")
      Reject("it is a HEALPix map; project a flat patch of it first");
    const std::string name = "/" + absl::AsciiStrToUpper(fits.Text("EXTNAME"));
    const std::string numbered = fmt::format("/{}", number);
    const bool named = name != "/" && numbers.try_emplace(name, number).second;
    numbers[numbered] = number;
    if (fits.Shape().size() > 3 || CouldBeMaps(fits.Shape()))
      candidates.push_back(named ? name : numbered);
  }
  const auto chosen =
      numbers.find(part.empty() ? OnlyCandidate(candidates, "image") : absl::AsciiStrToUpper(part));
  if (chosen == numbers.end()) Reject("it has no extension {}", part);
  fits.MoveTo(chosen->second);
}

// How far coordinate `i` moves from one pixel to the next along axis `j`, in degrees. NaN if it
// is no angle.
double Step(const Fits& fits, int i, int j) {
  static const std::map<std::string, double> kDegrees = {{"", 1},
                                                         {"deg", 1},
                                                         {"degree", 1},
                                                         {"degrees", 1},
                                                         {"arcmin", 1.0 / 60},
                                                         {"arcsec", 1.0 / 3600},
                                                         {"rad", 1 / kRadiansPerDegree}};
  const std::string unit = fits.Text(fmt::format("CUNIT{}", i));
  const auto degrees = kDegrees.find(absl::AsciiStrToLower(unit));
  if (degrees == kDegrees.end()) return std::numeric_limits<double>::quiet_NaN();
  if (fits.Number("CD1_1") || fits.Number("CD1_2")) {
    return degrees->second * fits.Number(fmt::format("CD{}_{}", i, j)).value_or(0);
  }
  return degrees->second * fits.Number(fmt::format("CDELT{}", i)).value_or(1) *
         fits.Number(fmt::format("PC{}_{}", i, j)).value_or(i == j ? 1 : 0);
}

// The field on the sky, at the map's centre.
std::optional<double> FieldDeg(const Fits& fits, const MapInfo& info) {
  double across = std::hypot(Step(fits, 1, 1), Step(fits, 2, 1));
  const double up = std::hypot(Step(fits, 1, 2), Step(fits, 2, 2));
  // A step of 1 is FITS's default, which means that none is given.
  if (across == 1 || up == 1 || std::isnan(across + up)) return std::nullopt;
  const double rows = (info.height + 1) / 2.0 - fits.Number("CRPIX2").value_or(0);
  const double columns = (info.width + 1) / 2.0 - fits.Number("CRPIX1").value_or(0);
  const std::string type = fits.Text("CTYPE1");
  const std::string projection = type.size() >= 8 && type[4] == '-' ? type.substr(5, 3) : "";
  if (projection == "CAR") {
    // Columns close up away from the projection's equator, which runs through the reference pixel.
    across *= std::cos(rows * up * kRadiansPerDegree);
  } else if (!projection.empty()) {
    // These keep the steps' scale around their reference point, and others need not.
    static const std::set<std::string> kZenithal = {"ARC", "SIN", "STG", "TAN", "ZEA"};
    constexpr double kNearDeg = 3;
    const bool far = fits.Number("CRPIX1") && std::hypot(rows, columns) * up > kNearDeg;
    if (far || !kZenithal.contains(projection)) return std::nullopt;
  }
  if (!SameField(across, up)) {
    Reject("its pixels are {:.4g}′ × {:.4g}′ on the sky; resample it to square ones", 60 * across,
           60 * up);
  }
  return up * info.height;
}

class FitsMaps : public MapFile {
 public:
  FitsMaps(const std::string& path, const std::string& part) : fits_(path) {
    const std::string primary_units = fits_.Text("BUNIT");
    MoveToMaps(fits_, part);
    info_.SetShape(fits_.Shape());
    const std::string stack_type = fits_.StackType();
    if (stack_type == "STOKES" || (stack_type.empty() && info_.count == 3)) {
      if (info_.count > 1) info_.remark = "its planes are taken as T, Q and U, and only T is used";
      info_.count = 1;
    }
    // Finds a file that is cut short before any work is done on it.
    fits_.Pixels(info_.count * info_.height * info_.width - 1, 1);
    if (!primary_units.empty()) info_.units = primary_units;
    if (const std::string units = fits_.Text("BUNIT"); !units.empty()) info_.units = units;
    info_.field_deg = FieldDeg(fits_, info_);
  }

  std::vector<float> Read(int64_t first, int64_t count) override {
    const int64_t pixels = int64_t{info_.height} * info_.width;
    return fits_.Pixels(first * pixels, count * pixels);
  }

 private:
  Fits fits_;
};

}  // namespace

std::unique_ptr<MapFile> OpenFitsMaps(const std::string& path, const std::string& part) {
  return std::make_unique<FitsMaps>(path, part);
}

}  // namespace ksztau::client
