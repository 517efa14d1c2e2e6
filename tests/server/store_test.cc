#include "server/store/store.h"

#include "core/base/error.h"
#include "server/shared/errors.h"
#include "tests/support/temp_folder.h"
#include "tests/support/throws.h"

namespace ksztau::server {
namespace {

class StoreTest : public testing::Test {
 protected:
  v1::Job Running(const std::string& dataset = "") {
    v1::Job job;
    job.set_state(v1::JOB_STATE_QUEUED);
    job.mutable_spec()->mutable_simulate()->set_name(dataset);
    store_->AddJob(job, std::vector<Task>{{.number = 0, .items = 3},
                                          {.number = 1, .first_item = 3, .items = 2}});
    job.set_state(v1::JOB_STATE_RUNNING);
    store_->UpdateJob(job);
    return job;
  }

  void AddModel(const std::string& name) {
    v1::Job job = Running();
    job.set_state(v1::JOB_STATE_SUCCEEDED);
    job.mutable_result()->mutable_model()->set_name(name);
    job.mutable_result()->mutable_model()->set_job_id(job.id());
    store_->UpdateJob(job);
  }

  TempFolder folder_;
  std::unique_ptr<Store> store_ = std::make_unique<Store>(folder_ / "db");
};

TEST_F(StoreTest, KeepsUnfinishedWorkAcrossARestart) {
  const v1::Job job = Running();
  store_->UpdateTask(job.id(),
                     {.number = 1, .first_item = 3, .items = 2, .crashes = 1, .accepted = true});
  AddModel("done");
  store_.reset();
  Store reopened(folder_ / "db");
  ASSERT_EQ(reopened.UnfinishedJobs().size(), 1);
  EXPECT_THAT(reopened.Tasks(job.id()), testing::ElementsAre(testing::FieldsAre(0, 0, 3, 0, false),
                                                             testing::FieldsAre(1, 3, 2, 1, true)));
}

TEST_F(StoreTest, AFinalStateIsFinal) {
  v1::Job job = Running();
  job.set_state(v1::JOB_STATE_CANCELLED);
  store_->UpdateJob(job);
  job.set_state(v1::JOB_STATE_SUCCEEDED);
  job.mutable_result()->mutable_dataset()->set_name("late");
  EXPECT_THROW(store_->UpdateJob(job), WrongState);
  EXPECT_THAT(store_->ListDatasets(), testing::IsEmpty());
}

TEST_F(StoreTest, ADatasetsNameIsTakenWhileItsJobLives) {
  v1::Job job = Running("maps");
  EXPECT_THROW(store_->RequireNewDatasetName("maps"), AlreadyExists);
  EXPECT_REFUSAL(store_->GetDataset("maps"), WrongState, "still making it");
  job.set_state(v1::JOB_STATE_FAILED);
  store_->UpdateJob(job);
  EXPECT_NO_THROW(store_->RequireNewDatasetName("maps"));
  EXPECT_THROW(store_->GetDataset("maps"), NotFound);
}

TEST_F(StoreTest, TheUsersModelsComeBeforeTheBuiltInOne) {
  v1::Model builtin;
  builtin.set_name("builtin");
  builtin.set_version(2);
  store_ = std::make_unique<Store>(folder_ / "other", builtin);
  EXPECT_EQ(store_->GetModel("").name(), "builtin");
  EXPECT_THROW(store_->GetModel("builtin:1"), NotFound);
  AddModel("mine");
  EXPECT_EQ(store_->GetModel("").name(), "mine");
  EXPECT_EQ(store_->GetModel("builtin:2").job_id(), 0);
  AddModel("builtin");
  EXPECT_EQ(store_->GetModel("builtin").version(), 1);
  EXPECT_THROW(store_->GetModel("builtin:2"), NotFound);
}

TEST_F(StoreTest, FindsModelsByNameAndVersion) {
  AddModel("a");
  AddModel("a");
  EXPECT_EQ(store_->GetModel("").version(), 2);
  AddModel("b");
  EXPECT_EQ(store_->GetModel("a").version(), 2);
  EXPECT_EQ(store_->GetModel("a:1").version(), 1);
  EXPECT_EQ(store_->GetModel("b").version(), 1);
  EXPECT_REFUSAL(store_->GetModel(""), InvalidInput, "a, b");
  for (const char* absent : {"a:3", "a:", "a:1x", "%", "' OR ''='"}) {
    EXPECT_THROW(store_->GetModel(absent), NotFound);
  }
}

TEST_F(StoreTest, AnAliasStaysWithItsVersionUntilItIsMoved) {
  AddModel("a");
  store_->SetAlias("default", "a");
  EXPECT_EQ(store_->GetModel("a").version(), 1);
  AddModel("a");
  AddModel("b");
  EXPECT_EQ(store_->GetModel("a").version(), 2);
  EXPECT_EQ(store_->GetModel("").version(), 1);
  EXPECT_THAT(store_->GetModel("a:1").aliases(), testing::ElementsAre("default"));
  store_->SetAlias("default", "b");
  EXPECT_EQ(store_->GetModel("").name(), "b");
  EXPECT_THAT(store_->GetModel("a:1").aliases(), testing::IsEmpty());
  EXPECT_THROW(store_->SetAlias("a", "b"), AlreadyExists);
  EXPECT_THROW(store_->RequireNotAlias("default"), AlreadyExists);
  store_->RemoveAlias("default");
  EXPECT_THROW(store_->GetModel("default"), NotFound);
}

TEST_F(StoreTest, ADeletedVersionsNumberIsNotUsedAgain) {
  AddModel("a");
  AddModel("a");
  EXPECT_REFUSAL(store_->DeleteModel("a"), InvalidInput, "several versions");
  EXPECT_EQ(store_->GetModel("a").version(), 2);
  store_->DeleteModel("a:2");
  EXPECT_EQ(store_->GetModel("a").version(), 1);
  EXPECT_THAT(store_->Leftovers(), testing::ElementsAre(2));
  AddModel("a");
  EXPECT_EQ(store_->GetModel("a").version(), 3);
}

TEST_F(StoreTest, AnUnfinishedImportIsALeftoverWhoseIdStaysTaken) {
  const int64_t id = store_->ReserveJobId();
  EXPECT_EQ(store_->LastJobId(), id);
  EXPECT_THAT(store_->Leftovers(), testing::ElementsAre(id));
  EXPECT_THROW(store_->GetJob(id), NotFound);
  EXPECT_EQ(Running().id(), id + 1);
}

TEST_F(StoreTest, ListsModelsInPages) {
  for (int i = 0; i < 11; ++i) AddModel("a");
  AddModel("a-b");
  const std::vector<v1::Model> page = store_->ListModels(3, "a:9");
  ASSERT_EQ(page.size(), 3);
  EXPECT_EQ(page[0].version(), 10);
  EXPECT_EQ(page[2].name(), "a-b");
}

TEST_F(StoreTest, ListsJobsInPages) {
  for (int i = 0; i < 5; ++i) Running();
  const std::vector<v1::Job> page = store_->ListJobs(2, 4);
  ASSERT_EQ(page.size(), 2);
  EXPECT_EQ(page[0].id(), 3);
  EXPECT_EQ(page[1].id(), 2);
}

TEST_F(StoreTest, HasOneOwner) {
  EXPECT_REFUSAL(Store(folder_ / "db"), std::runtime_error, "locked");
}

TEST_F(StoreTest, RefusesALaterSchemaUntouched) {
  store_.reset();
  SQLite::Database((folder_ / "db").string(), SQLite::OPEN_READWRITE)
      .exec("PRAGMA user_version = 99");
  const std::string before = Slurp(folder_ / "db");
  EXPECT_REFUSAL(Store(folder_ / "db"), std::runtime_error, "schema version 99");
  EXPECT_TRUE(Slurp(folder_ / "db") == before);
}

}  // namespace
}  // namespace ksztau::server
