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

void RequireLightConeFits(const BoxSpec& box) {
  Require(VisiblePlanes(box) >= 1, "the light cone from z = {} to {} is thinner than one cell",
          box.z_near, box.z_far);
  const double planes = VisiblePlanes(box) + 2 * MarginPlanes(box);
  Require(planes <= box.grid.n_los,
          "a box of {} Mpc/h would repeat structure: at this cell size the light cone from z = {} "
          "to {} needs {:.0f} Mpc/h with its margins",
          box.grid.box_mpc_h, box.z_near, box.z_far, planes * box.grid.CellMpcH());
}

LightCone MakeLightCone(const BoxSpec& box) {
  RequireLightConeFits(box);
  const Cosmology& cosmology = box.cosmology;
  const double near_mpc_h = cosmology.DistanceMpcH(box.z_near);
  LightCone cone{.margin = static_cast<int>(MarginPlanes(box)), .planes = {}};
  const int visible = static_cast<int>(VisiblePlanes(box));
  for (int i = -cone.margin; i < visible + cone.margin; ++i) {
    const double distance = near_mpc_h + (i + 0.5) * box.grid.CellMpcH();
    const double z = cosmology.RedshiftAt(distance);
    cone.planes.push_back({.distance_mpc_h = distance,
                           .z = z,
                           .displacement = cosmology.Displacement(z),
                           .velocity_km_s = cosmology.VelocityKmS(z)});
  }
  return cone;
}

double KszWeight(const BoxSpec& box, const ConePlane& plane, const OpticalDepth& depth) {
  return -box.grid.CellMpcH() * box.cosmology.OpacityPerMpcH(plane.z) *
         std::exp(-depth.UpTo(plane.z)) / kSpeedOfLightKmS;
}

}  // namespace ksztau
