#include <memory>

#include "client/cli/arguments.h"
#include "client/cli/follow.h"
#include "client/cli/options.h"
#include "client/cli/results.h"
#include "client/cli/text.h"
#include "proto/conventions.h"

namespace ksztau::client {
namespace {

void List(Invocation& invocation, const v1::ListJobsRequest& request) {
  const v1::ListJobsResponse response = invocation.server().Call(&Server::Stub::ListJobs, request);
  invocation.Print(ToJson(response), [&] {
    std::vector<Row> rows = {{"id", "job", "state", "progress", "submitted"}};
    for (const v1::Job& job : response.jobs()) {
      const v1::Progress& progress = job.progress();
      rows.push_back({std::to_string(job.id()), Title(job.spec()), ShortName(job.state()),
                      fmt::format("{}/{} {}", progress.done(), progress.total(), progress.unit()),
                      FormatTime(job.created())});
    }
    PrintTable(rows);
  });
}

void Show(Invocation& invocation, int64_t id) {
  v1::GetJobRequest request;
  request.set_id(id);
  const v1::GetJobResponse response = invocation.server().Call(&Server::Stub::GetJob, request);
  Json job = ToJson(response.job());
  job["curve"] = ToJson(response)["curve"];
  invocation.Print(job, [&] {
    job.erase("curve");
    job.erase("result");
    PrintOutline(job);
    PrintCurve(response.curve());
    PrintResult(response.job().result());
  });
}

void Predictions(Invocation& invocation, int64_t id) {
  v1::ReadPredictionsRequest request;
  request.set_job_id(id);
  v1::ReadPredictionsResponse all;
  invocation.server().Stream(&Server::Stub::ReadPredictions, request,
                             [&](const v1::ReadPredictionsResponse& some) { all.MergeFrom(some); });
  invocation.Print(ToJson(all), [&] {
    fmt::println("index,true_tau,tau,sigma,out_of_distribution");
    for (const v1::ScoredMap& map : all.predictions()) {
      fmt::println("{},{},{},{},{}", map.index(), map.true_tau(), map.tau(), map.sigma(),
                   map.out_of_distribution());
    }
  });
}

void Logs(Invocation& invocation, int64_t id) {
  v1::GetJobLogRequest request;
  request.set_id(id);
  const v1::GetJobLogResponse log = invocation.server().Call(&Server::Stub::GetJobLog, request);
  invocation.Print(ToJson(log), [&] { fmt::print("{}", log.text()); });
}

void Cancel(Invocation& invocation, int64_t id) {
  v1::CancelJobRequest request;
  request.set_id(id);
  const v1::Job job = invocation.server().Call(&Server::Stub::CancelJob, request).job();
  invocation.Print(ToJson(job), [&] { fmt::println("Job {} is cancelled", id); });
}

void Retry(Invocation& invocation, int64_t id) {
  v1::RetryJobRequest request;
  request.set_id(id);
  invocation.server().Call(&Server::Stub::RetryJob, request);
  Follow(invocation, id);
}

void AddForOneJob(CLI::App* command, Invocation& invocation, void (*action)(Invocation&, int64_t)) {
  const auto id = std::make_shared<int64_t>();
  AddOption(command, "id", "", "The job's number", [id](const std::string& text) {
    *id = ParseNumber<int64_t>("the id", text);
  })->required();
  command->callback([id, action, &invocation] { action(invocation, *id); });
}

}  // namespace

void AddJobCommands(CLI::App& app, Invocation& invocation) {
  CLI::App* job =
      app.add_subcommand("job", "List, follow, retry and cancel jobs")->require_subcommand(1);
  CLI::App* list = job->add_subcommand("list", "The latest jobs");
  const auto request = std::make_shared<v1::ListJobsRequest>();
  AddOption(list, "--limit", "N", "How many; by default 50", [=](const std::string& text) {
    request->set_limit(ParseNumber<int>("--limit", text));
  });
  AddOption(list, "--before", "ID", "Only jobs older than this one", [=](const std::string& text) {
    request->set_before_id(ParseNumber<int64_t>("--before", text));
  });
  list->callback([request, &invocation] { List(invocation, *request); });
  AddForOneJob(job->add_subcommand("show", "A job's spec, state, training curve and result"),
               invocation, Show);
  AddForOneJob(job->add_subcommand("watch", "Follow a job, and exit with its result"), invocation,
               Follow);
  AddForOneJob(
      job->add_subcommand("logs", "What has happened to a job, and what its workers printed"),
      invocation, Logs);
  AddForOneJob(job->add_subcommand("predictions", "An evaluation's τ and σ for each map, as CSV"),
               invocation, Predictions);
  AddForOneJob(job->add_subcommand("retry", "Go on with a failed job from its finished tasks"),
               invocation, Retry);
  AddForOneJob(job->add_subcommand("cancel", "Stop a job, and discard what it has made"),
               invocation, Cancel);
}

}  // namespace ksztau::client
