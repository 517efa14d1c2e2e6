#pragma once

// What jobs make, as people read it on standard output.

#include "ksztau/v1/job.pb.h"

namespace ksztau::client {

void PrintResult(const v1::JobResult& result);
void PrintDataset(const v1::Dataset& dataset);
void PrintModel(const v1::Model& model);

void PrintCurve(const google::protobuf::RepeatedPtrField<v1::Epoch>& curve);

void WarnIfLeaking(bool model_leaks);

}  // namespace ksztau::client
