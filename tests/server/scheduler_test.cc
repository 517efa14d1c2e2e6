#include "server/scheduler/scheduler.h"

#include "core/base/error.h"
#include "server/shared/errors.h"
#include "server/store/job_log.h"
#include "tests/support/temp_folder.h"
#include "tests/support/throws.h"

namespace ksztau::server {
namespace {

namespace fs = std::filesystem;
constexpr std::chrono::minutes kPatience{2};

// Each test gives the worker as a shell script, in which $worker is the real one.
class SchedulerTest : public testing::Test {
 protected:
  void Start(const std::string& script,
             Resources machine = {.cores = 2, .memory_bytes = int64_t{4} << 30},
             const Device& device = {}) {
    Spill(temp_ / "worker", "#!/bin/sh\ncd \"$(dirname \"$0\")\"\nworker=\"" KSZTAU_BIN
                            "/ksztau-worker\"\n" +
                                script);
    fs::permissions(temp_ / "worker", fs::perms::owner_all);
    scheduler_ = std::make_unique<Scheduler>(JobContext{.store = &store_,
                                                        .folder = &folder_,
                                                        .worker_program = temp_ / "worker",
                                                        .machine = machine,
                                                        .device = device});
  }

  static v1::JobSpec Simulation(const std::string& name, int cells = 32) {
    v1::JobSpec spec;
    spec.mutable_simulate()->set_name(name);
    spec.mutable_simulate()->set_count(2);
    spec.mutable_simulate()->mutable_grid()->set_los(cells);
    spec.mutable_simulate()->mutable_grid()->set_side(cells);
    return spec;
  }

  v1::SubmitJobResponse Send(const v1::JobSpec& spec, bool dry_run, int priority = 0,
                             const std::string& request_id = "") {
    v1::SubmitJobRequest request;
    *request.mutable_spec() = spec;
    request.set_dry_run(dry_run);
    request.set_priority(priority);
    request.set_request_id(request_id);
    return scheduler_->Submit(request);
  }

  int64_t Submit(const std::string& name, int priority = 0) {
    return Send(Simulation(name), false, priority).job().id();
  }
  v1::Job RunOne() { return scheduler_->Await(Submit("maps"), kPatience); }

  void AwaitRunning(int64_t id) {
    while (scheduler_->Await(id, std::chrono::milliseconds(5)).state() == v1::JOB_STATE_QUEUED) {
    }
  }

  TempFolder temp_;
  DataFolder folder_{temp_ / ""};
  Store store_{folder_.Database()};
  std::unique_ptr<Scheduler> scheduler_;
};

TEST_F(SchedulerTest, RunsATaskAgainAfterACrash) {
  Start(R"([ -e crashed ] || { touch crashed; kill -9 $$; }; exec "$worker" "$@")");
  const v1::Job job = RunOne();
  EXPECT_EQ(job.state(), v1::JOB_STATE_SUCCEEDED) << job.error();
  EXPECT_EQ(job.progress().done(), 2);
  EXPECT_EQ(store_.Tasks(job.id())[0].crashes, 1);
  EXPECT_TRUE(fs::is_empty(folder_.Attempts()));
}

TEST_F(SchedulerTest, FailsWithTheSignalAndOutputOfATaskThatKeepsCrashing) {
  Start(R"(printf 'last words\377\n'; kill -9 $$)");
  const v1::Job job = RunOne();
  EXPECT_EQ(job.state(), v1::JOB_STATE_FAILED);
  EXPECT_THAT(job.error(),
              testing::AllOf(testing::HasSubstr("3 times"), testing::HasSubstr("signal 9"),
                             testing::HasSubstr("last words")));
}

TEST_F(SchedulerTest, DoesNotAcceptABrokenOutput) {
  Start(R"(echo nonsense > "$1/output"; echo '{"done":true}' >> "$1/reports.jsonl")");
  EXPECT_THAT(RunOne().error(), testing::HasSubstr("output"));
  EXPECT_THAT(store_.ListDatasets(), testing::IsEmpty());
  EXPECT_FALSE(fs::exists(folder_.Shard(1, 0)));
}

TEST_F(SchedulerTest, AFullDiskFailsTheJobWithItsCause) {
  Start(R"(ln -s /dev/full "$1/output.partial"; exec "$worker" "$@")");
  EXPECT_THAT(RunOne().error(), testing::HasSubstr("No space left on device"));
}

TEST_F(SchedulerTest, AWorkerThatCannotEvenReportNamesTheDisk) {
  // The server would read the device for ever, so the worker gets a folder of its own.
  Start(R"(mkdir "$1/full"; cp "$1/assignment.json" "$1/full"
           for file in output.partial reports.jsonl; do ln -s /dev/full "$1/full/$file"; done
           exec "$worker" "$1/full" "$2" 2>/dev/full)");
  EXPECT_EQ(RunOne().error(), "the server's disk is full");
}

TEST_F(SchedulerTest, AFailedJobKeepsItsFinishedTasksForARetry) {
  // A folder in the manifest's place fails the job after its one task is in.
  fs::create_directories(folder_.Manifest(1));
  Start(R"(echo >> runs; exec "$worker" "$@")");
  EXPECT_EQ(RunOne().state(), v1::JOB_STATE_FAILED);
  fs::remove(folder_.Manifest(1));
  scheduler_->Retry(1);
  const v1::Job job = scheduler_->Await(1, kPatience);
  EXPECT_EQ(job.state(), v1::JOB_STATE_SUCCEEDED) << job.error();
  EXPECT_FALSE(job.has_error());
  EXPECT_EQ(Slurp(temp_ / "runs"), "\n");
  EXPECT_THROW(scheduler_->Retry(1), WrongState);
}

TEST_F(SchedulerTest, AFailedJobGivesUpItsNameAndOnCancelItsFiles) {
  fs::create_directories(folder_.Manifest(1));
  Start(R"(exec "$worker" "$@")");
  RunOne();
  EXPECT_EQ(RunOne().state(), v1::JOB_STATE_SUCCEEDED);
  EXPECT_THROW(scheduler_->Retry(1), AlreadyExists);
  EXPECT_TRUE(fs::exists(folder_.Shard(1, 0)));
  EXPECT_EQ(scheduler_->Cancel(1).state(), v1::JOB_STATE_CANCELLED);
  EXPECT_FALSE(fs::exists(folder_.Shard(1, 0)));
  EXPECT_TRUE(fs::exists(folder_.Shard(2, 0)));
}

TEST_F(SchedulerTest, QueuesWhatDoesNotFitUntilACancelMakesRoom) {
  Start("exec sleep 600", {.cores = 1, .memory_bytes = int64_t{4} << 30});
  const int64_t first = Submit("a");
  const int64_t second = Submit("b");
  AwaitRunning(first);
  EXPECT_EQ(scheduler_->Get(second).state(), v1::JOB_STATE_QUEUED);
  EXPECT_EQ(scheduler_->Cancel(first).state(), v1::JOB_STATE_CANCELLED);
  AwaitRunning(second);
  EXPECT_EQ(scheduler_->Get(second).state(), v1::JOB_STATE_RUNNING);
  EXPECT_FALSE(fs::exists(folder_.Attempt(first, 0)));
}

TEST_F(SchedulerTest, StartsTheHighestPriorityFirstAlsoAfterARestart) {
  const Resources one_core{.cores = 1, .memory_bytes = int64_t{4} << 30};
  Start("exec sleep 600", one_core);
  AwaitRunning(Submit("low", -1));
  Submit("plain");
  Submit("urgent", 5);
  Submit("later");
  scheduler_.reset();
  Start(R"(basename "$1" >> order; exec "$worker" "$@")", one_core);
  scheduler_->Await(1, kPatience);
  EXPECT_EQ(Slurp(temp_ / "order"), "3-0\n2-0\n4-0\n1-0\n");
  EXPECT_REFUSAL(Submit("more", 101), InvalidInput, "from -100 to 100");
}

TEST_F(SchedulerTest, ARequestSentAgainMakesNoSecondJob) {
  Start("exec sleep 600");
  const int64_t id = Send(Simulation("maps"), false, 0, "once").job().id();
  scheduler_.reset();
  Start("exec sleep 600");
  EXPECT_EQ(Send(Simulation("maps"), false, 0, "once").job().id(), id);
  EXPECT_REFUSAL(Send(Simulation("other"), false, 0, "once"), AlreadyExists, "another spec");
  EXPECT_EQ(scheduler_->List(10, 100).size(), 1);
}

TEST_F(SchedulerTest, CountsTheDiskThatQueuedJobsWillTake) {
  Start("exec sleep 600", {.cores = 1, .memory_bytes = int64_t{64} << 30});
  v1::JobSpec spec = Simulation("first", 1024);
  const int64_t most = folder_.FreeBytes() / 10 * 6 / (4 << 20);
  if (most > 100'000) GTEST_SKIP() << "no quick job fills this disk";
  spec.mutable_simulate()->set_count(most);
  const int64_t first = Send(spec, false).job().id();
  spec.mutable_simulate()->set_name("second");
  EXPECT_REFUSAL(Send(spec, false), Exhausted, "of which unfinished jobs will take");
  scheduler_->Cancel(first);
  EXPECT_NO_THROW(Send(spec, true));
}

TEST_F(SchedulerTest, LogsWhatAWorkerPrintedAsText) {
  Start(R"(printf 'odd\377\n'; exec "$worker" "$@")");
  EXPECT_THAT(
      ReadJobLog(folder_, RunOne().id()),
      testing::ContainsRegex(
          R"(Z queued simulate maps.*task 1 of 1 starts on cpu.*printed "odd.xff.n".*is done.*succeeded)"));
}

TEST_F(SchedulerTest, GivesTheGpuToOneTaskAtATimeAndTheCpuToWhatIsTooLarge) {
  Start("exec sleep 600", {.cores = 8, .memory_bytes = int64_t{64} << 30},
        {.gpu_index = 3, .name = "card", .memory_bytes = int64_t{16} << 30});
  const auto assignment = [&](int64_t id) {
    AwaitRunning(id);
    return Slurp(AttemptFolder{folder_.Attempt(id, 0)}.Assignment());
  };
  const int64_t first = Submit("a");
  const int64_t second = Submit("b");
  EXPECT_THAT(assignment(first), testing::HasSubstr(R"("device":"cuda:3")"));
  EXPECT_EQ(scheduler_->Get(second).state(), v1::JOB_STATE_QUEUED);
  scheduler_->Cancel(first);
  EXPECT_THAT(assignment(second), testing::HasSubstr(R"("device":"cuda:3")"));
  scheduler_->Cancel(second);

  const v1::SubmitJobResponse large = Send(Simulation("large", 1024), false);
  EXPECT_EQ(large.estimate().device(), "cpu");
  EXPECT_GT(large.estimate().gpu_memory_bytes(), int64_t{16} << 30);
  EXPECT_THAT(assignment(large.job().id()), testing::HasSubstr(R"("device":"cpu")"));
}

TEST_F(SchedulerTest, SharesABoxOnlyAsFarAsMemoryAllows) {
  Start("exit 1", {.cores = 2, .memory_bytes = int64_t{4} << 30});
  const auto memory = [&](int cells, int maps_per_box) {
    v1::JobSpec spec = Simulation("maps", cells);
    spec.mutable_simulate()->set_count(8);
    spec.mutable_simulate()->set_maps_per_box(maps_per_box);
    return Send(spec, true).estimate().memory_bytes();
  };
  EXPECT_GT(memory(256, 8), 1.5 * memory(256, 1));
  EXPECT_LT(memory(600, 8), 1.01 * memory(600, 1));
}

TEST_F(SchedulerTest, ResumesWithoutCountingARestartAsACrash) {
  Start("exec sleep 600");
  const int64_t id = Submit("maps");
  AwaitRunning(id);
  scheduler_.reset();
  Start(R"(exec "$worker" "$@")");
  EXPECT_EQ(scheduler_->Await(id, kPatience).state(), v1::JOB_STATE_SUCCEEDED);
  EXPECT_EQ(store_.Tasks(id)[0].crashes, 0);
  EXPECT_REFUSAL(scheduler_->Cancel(id), WrongState, "already succeeded");
}

TEST_F(SchedulerTest, RefusesAtSubmission) {
  Start("exit 1");
  EXPECT_REFUSAL(Send(Simulation("big", 2048), false), Exhausted,
                 "GiB of memory, and the server has 4.0 GiB");
  EXPECT_THROW(Send({}, false), InvalidInput);
  for (const char* name : {"", "../up", "a b", "-x", "a:1"}) {
    EXPECT_THROW(Submit(name), InvalidInput) << name;
  }
  EXPECT_EQ(Send(Simulation("dry"), true).estimate().tasks(), 1);
  EXPECT_THAT(scheduler_->List(10, 100), testing::IsEmpty());
}

}  // namespace
}  // namespace ksztau::server
