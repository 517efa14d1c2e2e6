#include "server/worker/specs.h"

#include "core/base/error.h"
#include "proto/conventions.h"

namespace ksztau::server {
namespace {

Range ToCore(const v1::Range& range) { return {.low = range.low(), .high = range.high()}; }
v1::Range ToApi(Range range) { return MakeRange(range.low, range.high); }

}  // namespace

DatasetSpec ToCore(const v1::SimulateSpec& request) {
  DatasetSpec spec;
  Grid& grid = spec.box.grid;
  grid = PresetGrid(request.preset().empty() ? kDefaultPreset : request.preset());
  if (request.has_grid()) {
    grid.n_los = request.grid().los();
    grid.n_side = request.grid().side();
  }
  if (request.has_box_mpc_h()) grid.box_mpc_h = request.box_mpc_h();
  Require(v1::Geometry_IsValid(request.geometry()), "this server does not know that geometry");
  if (request.geometry() == v1::GEOMETRY_PAPER) spec.box.geometry = Geometry::kPaper;
  if (request.has_zbar()) spec.prior.zbar = ToCore(request.zbar());
  if (request.has_alpha()) spec.prior.alpha = ToCore(request.alpha());
  if (request.has_k0()) spec.prior.k0_h_mpc = ToCore(request.k0());
  if (request.has_b0()) spec.prior.b0 = request.b0();
  if (request.has_count()) spec.count = request.count();
  spec.seed = request.seed();
  return spec;
}

void FillIn(const DatasetSpec& spec, v1::SimulateSpec& request) {
  request.mutable_grid()->set_los(spec.box.grid.n_los);
  request.mutable_grid()->set_side(spec.box.grid.n_side);
  request.set_box_mpc_h(spec.box.grid.box_mpc_h);
  request.set_geometry(spec.box.geometry == Geometry::kSky ? v1::GEOMETRY_SKY : v1::GEOMETRY_PAPER);
  *request.mutable_zbar() = ToApi(spec.prior.zbar);
  *request.mutable_alpha() = ToApi(spec.prior.alpha);
  *request.mutable_k0() = ToApi(spec.prior.k0_h_mpc);
  request.set_b0(spec.prior.b0);
  request.set_count(spec.count);
  request.set_seed(spec.seed);
}

Settings SettingsIn(const v1::TrainSpec& request) {
  return {request.settings().begin(), request.settings().end()};
}

}  // namespace ksztau::server
