#include "server/jobs/kinds.h"

#include <random>

#include "core/base/error.h"

namespace ksztau::server {

int64_t WorkerBytes(const JobKind& kind, int threads, const JobContext& context) {
  // Mostly LibTorch.
  constexpr int64_t kIdleBytes = int64_t{KSZTAU_TORCH_FOR_CUDA ? 450 : 130} << 20;
  return (context.FitsGpu(kind.GpuBytes()) ? kCudaHostBytes : kIdleBytes) +
         kind.MemoryBytes(threads);
}

uint64_t DrawSeed() {
  std::random_device entropy;
  return std::uniform_int_distribution<uint64_t>(0, (uint64_t{1} << 48) - 1)(entropy);
}

void Complete(v1::JobSpec& spec, Store& store) {
  switch (spec.kind_case()) {
    case v1::JobSpec::kSimulate:
      return Complete(*spec.mutable_simulate(), store);
    case v1::JobSpec::kObserve:
      return Complete(*spec.mutable_observe(), store);
    case v1::JobSpec::kTrain:
      return Complete(*spec.mutable_train(), store);
    case v1::JobSpec::kSweep:
      return Complete(*spec.mutable_sweep(), store);
    case v1::JobSpec::kEvaluate:
      return Complete(*spec.mutable_evaluate(), store);
    case v1::JobSpec::kImportDataset:
    case v1::JobSpec::kImportModel:
    case v1::JobSpec::KIND_NOT_SET:
      throw InvalidInput("the request names no kind of job that this server can run");
  }
}

std::unique_ptr<JobKind> KindOf(const v1::JobSpec& complete, const JobContext& context) {
  if (complete.has_simulate()) return SimulateKind(complete.simulate(), context);
  if (complete.has_observe()) return ObserveKind(complete.observe(), context);
  if (complete.has_train()) return TrainKind(complete.train(), context);
  if (complete.has_sweep()) return SweepKind(complete.sweep(), context);
  return EvaluateKind(complete.evaluate(), context);
}

}  // namespace ksztau::server
