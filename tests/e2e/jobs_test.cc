#include <csignal>

#include "tests/e2e/service_test.h"

namespace ksztau {
namespace {

namespace fs = std::filesystem;

class JobsTest : public ServiceTest {
 protected:
  // Far longer than any test waits for.
  static Words LongJob() { return {"simulate", "long", "--preset", "quick", "--count", "100000"}; }

  void AwaitProgress(const std::string& id) {
    Eventually([&] {
      const auto jobs = Json({"job", "list"})["jobs"];
      return !jobs.empty() && jobs[0]["id"].dump() == id && jobs[0]["progress"]["done"] > 0;
    });
  }

  // Found by their command lines, which name this test's folder.
  int Workers() const {
    int count = 0;
    for (const fs::directory_entry& process : fs::directory_iterator("/proc")) {
      if (Slurp(process.path() / "cmdline").contains(Data("attempts"))) ++count;
    }
    return count;
  }
};

TEST_F(JobsTest, CtrlCLeavesAJobRunningAndCancelEndsIt) {
  Process follower("ksztau", Connected(LongJob()));
  AwaitProgress("1");
  const Outcome interrupted = follower.Signal(SIGINT);
  EXPECT_EQ(interrupted.status, 130);
  EXPECT_THAT(interrupted.err, testing::HasSubstr("ksztau job watch 1"));
  EXPECT_EQ(Json({"status"})["running_jobs"], 1);
  EXPECT_EQ(Workers(), 2);

  EXPECT_EQ(Json({"job", "cancel", "1"})["state"], "cancelled");
  EXPECT_EQ(Workers(), 0);
  ExpectOneLine(Client({"job", "watch", "1"}), 1, "job 1 was cancelled");
  EXPECT_EQ(Client({"simulate", "long", "--grid", "32", "--count", "1", "--detach"}).out, "2\n");
  EXPECT_EQ(Json({"job", "watch", "2"})["count"], 1);
}

TEST_F(JobsTest, AStoppingServerEndsItsWatchersAndWorkers) {
  Process follower("ksztau", Connected(LongJob()));
  AwaitProgress("1");
  EXPECT_EQ(server_->Signal(SIGTERM).status, 0);
  ExpectOneLine(follower.Wait(), 3, "job 1 goes on when it is back");
  EXPECT_EQ(Workers(), 0);
}

TEST_F(JobsTest, AKilledServerGoesOnFromItsFinishedTasks) {
  // Three tasks, of which two run at a time.
  Json({"simulate", "maps", "--preset", "quick", "--count", "258", "--detach"});
  const fs::path first = Data("datasets/1/shard-000000.safetensors");
  const fs::path second = Data("datasets/1/shard-000001.safetensors");
  Eventually([&] {
    return fs::exists(first) && fs::exists(second) &&
           Json({"job", "show", "1"})["progress"]["done"] > 172;
  });
  const fs::file_time_type written = fs::last_write_time(first);
  server_->Signal(SIGKILL);
  Eventually([&] { return Workers() == 0; });
  ExpectOneLine(Client({"status"}), 3, "has stopped or cannot be reached");

  StartServer();
  EXPECT_EQ(Json({"job", "watch", "1"})["count"], 258);
  EXPECT_EQ(fs::last_write_time(first), written);
  EXPECT_EQ(Json({"dataset", "export", "maps", File("maps.h5")})["count"], 258);
}

TEST(Worker, UsesFftwAndNotMklsFunctionsOfTheSameName) {
  EXPECT_THAT(Process("ksztau-worker", {"--version"}).Wait().out,
              testing::HasSubstr("/libfftw3f.so"));
}

}  // namespace
}  // namespace ksztau
