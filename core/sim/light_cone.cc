#include "core/sim/light_cone.h"

#include <cmath>

#include "core/base/error.h"

namespace ksztau {
namespace {

// No particle moves further than this many standard deviations.
constexpr double kFarthestMoveSigmas = 10;
// A particle starts half a cell off its plane, and its cloud reaches 1.5 cells further.
constexpr int kCloudReachCells = 2;

double DepthMpcH(const BoxSpec& box) {
  return box.cosmology.DistanceMpcH(box.z_far) - box.cosmology.DistanceMpcH(box.z_near);
}

// These two are whole numbers, but too large for an int in a box that is far too short.
double VisiblePlanes(const BoxSpec& box) {
  return std::round(DepthMpcH(box) / box.grid.CellMpcH());
}

double MarginPlanes(const BoxSpec& box) {
  // Over one range of scales for all grids. Beyond it, displacements are uniform or negligible.
  const double move_mpc_h = kFarthestMoveSigmas * box.cosmology.Displacement(box.z_near).first *
                            box.Power().DisplacementSigma(1e-3, 10);
  return kCloudReachCells + std::ceil(move_mpc_h / box.grid.CellMpcH());
}

}  // namespace

LightCone MakeLightCone(const BoxSpec& box) {
  const double visible = VisiblePlanes(box);
  Require(visible >= 1, "the light cone from z = {} to {} is thinner than one cell", box.z_near,
          box.z_far);
  const double margin = MarginPlanes(box);
  const double planes = visible + 2 * margin;
  Require(planes <= box.grid.n_los,
          "a box of {} Mpc/h would repeat structure: at this cell size the light cone from z = {} "
          "to {} needs {:.0f} Mpc/h with its margins",
          box.grid.box_mpc_h, box.z_near, box.z_far, planes * box.grid.CellMpcH());

  const double near_mpc_h = box.cosmology.DistanceMpcH(box.z_near);
  LightCone cone{.margin = static_cast<int>(margin), .planes = {}};
  for (int i = 0; i < static_cast<int>(planes); ++i) {
    const double distance = near_mpc_h + (i - margin + 0.5) * box.grid.CellMpcH();
    cone.planes.push_back({.distance_mpc_h = distance, .z = box.cosmology.RedshiftAt(distance)});
  }
  return cone;
}

double KszWeight(const BoxSpec& box, const ConePlane& plane, const OpticalDepth& depth) {
  return -box.grid.CellMpcH() * box.cosmology.OpacityPerMpcH(plane.z) *
         std::exp(-depth.UpTo(plane.z)) / kSpeedOfLightKmS;
}

}  // namespace ksztau
