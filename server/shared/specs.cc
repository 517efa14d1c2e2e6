#include "server/shared/specs.h"

#include "core/base/error.h"
#include "proto/conventions.h"
#include "server/shared/records.h"

namespace ksztau::server {
namespace {

Range ToCore(const v1::Range& range) { return {.low = range.low(), .high = range.high()}; }
v1::Range ToApi(Range range) { return MakeRange(range.low, range.high); }

void ReadCosmology(const v1::SimulateSpec& request, BoxSpec& box) {
  for (const v1::PowerSample& sample : request.power()) {
    box.power_table.push_back({.k_h_mpc = sample.k(), .power_mpc_h3 = sample.power()});
  }
  const v1::Cosmology& given = request.cosmology();
  Cosmology& cosmology = box.cosmology;
  if (given.has_omega_m()) cosmology.omega_m = given.omega_m();
  if (given.has_omega_b()) cosmology.omega_b = given.omega_b();
  if (given.has_h()) cosmology.h = given.h();
  if (given.has_helium_fraction()) cosmology.helium_fraction = given.helium_fraction();
  if (given.has_sigma8()) {
    cosmology.sigma8 = given.sigma8();
  } else if (!box.power_table.empty()) {
    cosmology.sigma8 = LinearPower(box.power_table).Sigma(8);
  }
}

void ReadList(const v1::SimulateSpec& request, DatasetSpec& spec) {
  std::vector<Reionization> list;
  for (const v1::MapParameters& map : request.parameters()) {
    list.push_back(
        {.zbar = map.zbar(), .alpha = map.alpha(), .k0_h_mpc = map.k0(), .b0 = spec.prior.b0});
  }
  spec.UseList(std::move(list));
  // A spec that has been filled in has these too.
  const auto agrees = [](bool given, const v1::Range& range, Range spanned) {
    return !given || (range.low() == spanned.low && range.high() == spanned.high);
  };
  Require((!request.has_count() || request.count() == spec.count) &&
              agrees(request.has_zbar(), request.zbar(), spec.prior.zbar) &&
              agrees(request.has_alpha(), request.alpha(), spec.prior.alpha) &&
              agrees(request.has_k0(), request.k0(), spec.prior.k0_h_mpc),
          "a list of parameters sets count, zbar, alpha and k0; leave those out");
}

std::string ExperimentName(const v1::ObserveSpec& spec) {
  if (spec.experiment().empty()) return "custom";
  v1::ObserveSpec preset = spec;
  FillIn(PresetExperiment(spec.experiment()), preset);
  return spec.experiment() + (ToRecord(preset) == ToRecord(spec) ? "" : " (modified)");
}

}  // namespace

TauConvention ToCore(v1::TauConvention convention) {
  Require(v1::TauConvention_IsValid(convention), "this server does not know that convention for τ");
  return {.mass_weighted = convention != v1::TAU_CONVENTION_VOLUME_HE3 &&
                           convention != v1::TAU_CONVENTION_VOLUME,
          .helium_iii =
              convention != v1::TAU_CONVENTION_MASS && convention != v1::TAU_CONVENTION_VOLUME};
}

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
  if (request.has_maps_per_box()) spec.maps_per_box = request.maps_per_box();
  spec.seed = request.seed();
  if (request.has_redshift()) {
    spec.box.z_near = request.redshift().low();
    spec.box.z_far = request.redshift().high();
  }
  spec.box.tau_convention = ToCore(request.tau_convention());
  ReadCosmology(request, spec.box);
  if (!request.parameters().empty()) ReadList(request, spec);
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
  request.set_maps_per_box(spec.maps_per_box);
  request.set_seed(spec.seed);
  *request.mutable_redshift() = MakeRange(spec.box.z_near, spec.box.z_far);
  if (request.tau_convention() == v1::TAU_CONVENTION_UNSPECIFIED) {
    request.set_tau_convention(v1::TAU_CONVENTION_MASS_HE3);
  }
  v1::Cosmology& cosmology = *request.mutable_cosmology();
  cosmology.set_omega_m(spec.box.cosmology.omega_m);
  cosmology.set_omega_b(spec.box.cosmology.omega_b);
  cosmology.set_h(spec.box.cosmology.h);
  cosmology.set_sigma8(spec.box.cosmology.sigma8);
  cosmology.set_helium_fraction(spec.box.cosmology.helium_fraction);
}

Experiment ToCore(const v1::ObserveSpec& request) {
  Experiment experiment =
      request.experiment().empty() ? Experiment{} : PresetExperiment(request.experiment());
  if (request.has_beam_arcmin()) experiment.beam_arcmin = request.beam_arcmin();
  if (request.has_white_uk_arcmin()) experiment.white_uk_arcmin = request.white_uk_arcmin();
  if (request.has_foreground_uk2()) experiment.foreground_uk2 = request.foreground_uk2();
  for (const v1::NoiseSample& sample : request.noise()) {
    // Tables often begin with a monopole and a dipole of zero.
    if (sample.ell() != 0 && sample.ell() != 1)
      experiment.noise_table.push_back({.ell = sample.ell(), .power = sample.power()});
  }
  if (request.has_late_ksz()) experiment.late_ksz_factor = ToCore(request.late_ksz());
  if (request.has_foregrounds()) experiment.foreground_factor = ToCore(request.foregrounds());
  experiment.seed = request.seed();
  return experiment;
}

void FillIn(const Experiment& experiment, v1::ObserveSpec& request) {
  request.set_beam_arcmin(experiment.beam_arcmin);
  request.set_white_uk_arcmin(experiment.white_uk_arcmin);
  request.set_foreground_uk2(experiment.foreground_uk2);
  *request.mutable_late_ksz() = ToApi(experiment.late_ksz_factor);
  *request.mutable_foregrounds() = ToApi(experiment.foreground_factor);
}

Settings SettingsIn(const v1::TrainSpec& request) {
  return {request.settings().begin(), request.settings().end()};
}

v1::Model ToApi(const ModelCard& card) {
  v1::Dataset dataset;
  ParsePartOfRecord(card.dataset, dataset);
  v1::Model model;
  v1::TrainSpec& training = *model.mutable_training();
  training.set_dataset(dataset.name());
  training.set_recipe(card.recipe_name);
  training.mutable_settings()->insert(card.settings.begin(), card.settings.end());
  training.set_seed(card.seed);
  if (!card.initial_weights.empty()) training.mutable_weights()->set_source(card.initial_weights);
  model.set_side(card.side);
  model.set_field_deg(card.field_deg);
  v1::Prior& prior = *model.mutable_prior();
  *prior.mutable_tau() = MakeRange(card.tau_min, card.tau_max);
  if (const v1::SimulateSpec* simulation = SimulationBehind(dataset)) {
    *prior.mutable_zbar() = simulation->zbar();
    *prior.mutable_alpha() = simulation->alpha();
    *prior.mutable_k0() = simulation->k0();
    prior.set_b0(simulation->b0());
    if (simulation->has_cosmology()) *prior.mutable_cosmology() = simulation->cosmology();
    if (simulation->has_redshift()) *prior.mutable_redshift() = simulation->redshift();
  }
  if (dataset.has_observation()) prior.set_experiment(ExperimentName(dataset.observation()));
  if (!card.calibration_dataset.empty()) training.set_calibration(card.calibration_dataset);
  if (card.calibration_maps > 0) model.set_calibration_maps(card.calibration_maps);
  if (const LeakTests& tests = card.leak_tests; tests.maps > 0) {
    v1::LeakTests& told = *model.mutable_leak_tests();
    told.set_maps(tests.maps);
    told.set_grid_r2(tests.grid_r2);
    told.set_ring_r2(tests.ring_r2);
    told.set_leaks(tests.Leaks());
  }
  model.set_geometry(GeometryOf(dataset));
  model.set_tau_convention(dataset.tau_convention());
  model.set_training_maps(card.training_maps);
  model.set_validation_maps(card.validation_maps);
  model.set_test_maps(card.test_maps);
  model.set_best_epoch(card.best_epoch);
  model.set_validation_rmse(card.validation_rmse);
  model.set_log_evidence(card.log_evidence);
  model.set_code_version(card.code_version);
  *model.mutable_created() = Now();
  if (card.bf16_shift >= 0) model.set_bf16_shift(card.bf16_shift);
  return model;
}

Space SpaceIn(const v1::SweepSpec& request) {
  Space space;
  for (const v1::Axis& given : request.space()) {
    SweepAxis& axis = space.emplace_back();
    axis.setting = given.setting();
    axis.choices.assign(given.choice().values().begin(), given.choice().values().end());
    if (given.has_count()) axis.count = given.count();
    const auto take = [&](SweepAxis::Kind kind, const v1::Range& range) {
      axis.kind = kind;
      axis.low = range.low();
      axis.high = range.high();
    };
    if (given.has_log()) take(SweepAxis::Kind::kLog, given.log());
    if (given.has_linear()) take(SweepAxis::Kind::kLinear, given.linear());
    if (given.has_integer()) take(SweepAxis::Kind::kInteger, given.integer());
  }
  return space;
}

void FillIn(const Space& space, v1::SweepSpec& request) {
  request.clear_space();
  for (const SweepAxis& axis : space) {
    v1::Axis& filled = *request.add_space();
    filled.set_setting(axis.setting);
    filled.set_count(axis.count);
    const v1::Range range = MakeRange(axis.low, axis.high);
    if (axis.kind == SweepAxis::Kind::kLog) *filled.mutable_log() = range;
    if (axis.kind == SweepAxis::Kind::kLinear) *filled.mutable_linear() = range;
    if (axis.kind == SweepAxis::Kind::kInteger) *filled.mutable_integer() = range;
    for (const std::string& choice : axis.choices) filled.mutable_choice()->add_values(choice);
  }
}

}  // namespace ksztau::server
