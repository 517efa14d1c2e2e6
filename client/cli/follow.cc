#include "client/cli/follow.h"

#include "client/cli/interrupt.h"
#include "client/cli/progress_bar.h"
#include "client/cli/results.h"
#include "client/error.h"
#include "proto/conventions.h"

namespace ksztau::client {

void Follow(Invocation& invocation, int64_t job_id) {
  OnInterrupt(
      fmt::format("Job {0} goes on. Follow it with `ksztau job watch {0}`, or stop it with "
                  "`ksztau job cancel {0}`.",
                  job_id));
  v1::WatchJobRequest request;
  request.set_id(job_id);
  v1::Job job;
  try {
    std::optional<ProgressBar> bar;
    invocation.server().Stream(
        &Server::Stub::WatchJob, request, [&](const v1::WatchJobResponse& update) {
          job = update.job();
          if (!bar) bar.emplace(fmt::format("job {} ({})", job_id, Title(job.spec())));
          if (job.state() == v1::JOB_STATE_RUNNING || job.progress().has_activity()) {
            bar->Show(job.progress());
          } else if (job.state() == v1::JOB_STATE_QUEUED) {
            bar->ShowQueued();
          }
        });
  } catch (const Error& error) {
    if (error.code() != ExitCode::kNoServer || job.id() == 0) throw;
    throw Error(error.code(),
                fmt::format("{}; job {} goes on when it is back", error.what(), job_id));
  }
  if (job.state() == v1::JOB_STATE_CANCELLED) {
    throw Error(ExitCode::kFailed, fmt::format("job {} was cancelled", job_id));
  }
  if (job.state() != v1::JOB_STATE_SUCCEEDED) {
    throw Error(ExitCode::kFailed, fmt::format("job {} failed: {}", job_id, job.error()));
  }
  invocation.Print(ToJson(job.result()).front(), [&] { PrintResult(job.result()); });
}

}  // namespace ksztau::client
