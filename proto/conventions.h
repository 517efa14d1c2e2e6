#pragma once

// How the API's values read and are written, on both sides.

#include <cstdint>
#include <string>

#include "ksztau/v1/job.pb.h"

namespace ksztau {

bool IsFinal(v1::JobState state);

// JOB_STATE_RUNNING → running
std::string ShortName(const google::protobuf::EnumValueDescriptor& value);
std::string ShortName(v1::JobState state);

// NAME:VERSION, which means this model whatever is trained later.
std::string PinnedName(const v1::Model& model);

// Such as "simulate NAME".
std::string Title(const v1::JobSpec& spec);

v1::Geometry GeometryOf(const v1::Dataset& dataset);

// The one that made its maps, or that they were imported as being like. Null if none is known.
const v1::SimulateSpec* SimulationBehind(const v1::Dataset& dataset);

// Whether it learnt from maps whose pixels' positions tell τ.
bool Leaks(const v1::Model& model);

// What its σ is conditional on, as a sentence.
std::string Assumptions(const v1::Model& model);

v1::Range MakeRange(double low, double high);

// Whether two fields of view are the same as far as people write them: 16.3° stands for 16.286°.
bool SameField(double a_deg, double b_deg);

// Whether `text` is `digits` lower-case hex digits, and so is safe as a file's name.
bool IsHex(std::string_view text, size_t digits = 64);

// Such as "1.5 GiB".
std::string FormatBytes(int64_t bytes);

}  // namespace ksztau
