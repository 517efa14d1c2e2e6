#include "client/cli/submit.h"

#include <fmt/format.h>

#include <memory>

#include "client/cli/arguments.h"
#include "client/cli/follow.h"
#include "client/cli/options.h"
#include "client/cli/send_weights.h"
#include "proto/conventions.h"

namespace ksztau::client {
namespace {

struct Submission {
  v1::SubmitJobRequest request;
  bool detach = false;
};

// A dry run finds mistakes before any download, and says which weights the recipe wants.
void SupplyWeights(Server& server, v1::SubmitJobRequest& submission) {
  v1::JobSpec& spec = *submission.mutable_spec();
  v1::SubmitJobRequest request = submission;
  request.set_dry_run(true);
  const v1::JobSpec complete = server.Call(&Server::Stub::SubmitJob, request).job().spec();
  const v1::TrainSpec& wanted = spec.has_sweep() ? complete.sweep().training() : complete.train();
  if (!wanted.has_weights()) return;
  if (submission.dry_run()) return RequireFindable(wanted.weights().source());
  v1::TrainSpec* training =
      spec.has_sweep() ? spec.mutable_sweep()->mutable_training() : spec.mutable_train();
  SendWeights(server, *training->mutable_weights() = wanted.weights());
}

void Submit(Invocation& invocation, Submission& submission) {
  const v1::JobSpec& spec = submission.request.spec();
  if (spec.has_train() || spec.has_sweep()) SupplyWeights(invocation.server(), submission.request);
  const v1::SubmitJobResponse response =
      invocation.server().Call(&Server::Stub::SubmitJob, submission.request);
  const v1::Job& job = response.job();
  const v1::Estimate& estimate = response.estimate();
  if (estimate.gpu_memory_bytes() > 0) {
    const std::string size = FormatBytes(estimate.gpu_memory_bytes());
    if (estimate.device() == "cpu") {
      fmt::println(stderr, "The GPU cannot spare {}, so this job uses the CPU.", size);
    } else if (submission.request.dry_run()) {
      fmt::println(stderr, "This job uses {} of the {}.", size, estimate.device());
    }
  }
  if (submission.request.dry_run()) {
    invocation.Print({{"spec", ToJson(job.spec())}, {"estimate", ToJson(estimate)}}, [&] {
      fmt::println("{}: {} {} in {} task{}; about {} of memory a task, and {} of disk",
                   Title(job.spec()), job.progress().total(), job.progress().unit(),
                   estimate.tasks(), estimate.tasks() == 1 ? "" : "s",
                   FormatBytes(estimate.memory_bytes()), FormatBytes(estimate.disk_bytes()));
    });
  } else if (submission.detach) {
    invocation.Print(ToJson(job), [&] { fmt::println("{}", job.id()); });
  } else {
    Follow(invocation, job.id());
  }
}

}  // namespace

v1::JobSpec* SubmitsJob(CLI::App* command, Invocation& invocation) {
  const auto submission = std::make_shared<Submission>();
  command->add_flag("--detach", submission->detach, "Print the job's id instead of following it")
      ->group("Job");
  command
      ->add_flag_callback(
          "--dry-run", [submission] { submission->request.set_dry_run(true); },
          "Only check the request, and estimate its memory and disk")
      ->group("Job");
  AddOption(command, "--executor", "local|slurm",
            "Where the tasks run; by default on the server's machine",
            [submission](Text text) {
              submission->request.set_executor(ParseChoice<v1::Executor>("--executor", text));
            })
      ->group("Job");
  AddOption(command, "--priority", "P", "From -100 to 100; jobs with a higher one go first",
            [submission](Text text) {
              submission->request.set_priority(ParseNumber<int>("--priority", text));
            })
      ->group("Job");
  AddOption(command, "--request-id", "TEXT",
            "The same command with the same id makes no second job",
            [submission](Text text) { submission->request.set_request_id(text); })
      ->group("Job");
  command->callback([submission, &invocation] { Submit(invocation, *submission); });
  return submission->request.mutable_spec();
}

}  // namespace ksztau::client
