#pragma once

// The kinds of job, and what they share. Other code goes through job_kind.h.

#include "server/jobs/job_kind.h"
#include "server/store/names.h"

namespace ksztau::server {

// Asks for every core.
inline constexpr int kAllThreads = 1 << 16;

// Small enough to pass unchanged through JSON readers that hold numbers as doubles.
uint64_t DrawSeed();

void Complete(v1::SimulateSpec& spec, Store& store);
void Complete(v1::ObserveSpec& spec, Store& store);
void Complete(v1::TrainSpec& spec, Store& store);
void Complete(v1::SweepSpec& spec, Store& store);
void Complete(v1::EvaluateSpec& spec, Store& store);

std::unique_ptr<JobKind> SimulateKind(const v1::SimulateSpec& spec, const JobContext& context);
std::unique_ptr<JobKind> ObserveKind(const v1::ObserveSpec& spec, const JobContext& context);
std::unique_ptr<JobKind> TrainKind(const v1::TrainSpec& spec, const JobContext& context);
std::unique_ptr<JobKind> SweepKind(const v1::SweepSpec& spec, const JobContext& context);
std::unique_ptr<JobKind> EvaluateKind(const v1::EvaluateSpec& spec, const JobContext& context);

}  // namespace ksztau::server
