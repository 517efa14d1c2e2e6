#pragma once

// Between the API's specs and core's.

#include "core/sim/spec.h"
#include "core/sky/experiment.h"
#include "core/train/model_card.h"
#include "core/train/sweep.h"
#include "ksztau/v1/model.pb.h"

namespace ksztau::server {

TauConvention ToCore(v1::TauConvention convention);
// What `request` leaves out takes core's default.
DatasetSpec ToCore(const v1::SimulateSpec& request);
// Sets every field that describes the maps.
void FillIn(const DatasetSpec& spec, v1::SimulateSpec& request);

Experiment ToCore(const v1::ObserveSpec& request);
void FillIn(const Experiment& experiment, v1::ObserveSpec& request);

Settings SettingsIn(const v1::TrainSpec& request);

// All that a model's card tells. It has no name, version or job yet.
v1::Model ToApi(const ModelCard& card);

Space SpaceIn(const v1::SweepSpec& request);
void FillIn(const Space& space, v1::SweepSpec& request);

}  // namespace ksztau::server
