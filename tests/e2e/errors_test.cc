#include <csignal>

#include "proto/connection.h"
#include "tests/e2e/service_test.h"

namespace ksztau {
namespace {

namespace fs = std::filesystem;

class ErrorsTest : public ServiceTest {
 protected:
  Outcome StatusWith(const std::string& connection) {
    Spill(File("other.toml"), connection);
    return Process("ksztau", {"status", "--connection", File("other.toml")}).Wait();
  }
};

TEST_F(ErrorsTest, AWrongToken) {
  Connection connection = ReadConnection(Data("client.toml"));
  EXPECT_EQ(StatusWith(ToToml(connection)).status, 0);
  const std::string right = connection.token;
  for (const std::string& wrong : {std::string(right.size(), '0'), right.substr(1), right + "0"}) {
    connection.token = wrong;
    ExpectOneLine(StatusWith(ToToml(connection)), 3, "refused the token");
  }
  EXPECT_THAT(server_->Signal(SIGTERM).err, testing::Not(testing::HasSubstr(right)));
}

TEST_F(ErrorsTest, AnotherServersCertificate) {
  const Process other("ksztau-server", {"--data", File("other"), "--listen", "127.0.0.1:0"});
  Eventually([&] { return fs::exists(File("other/client.toml")); });
  Connection connection = ReadConnection(Data("client.toml"));
  connection.certificate = ReadConnection(File("other/client.toml")).certificate;
  ExpectOneLine(StatusWith(ToToml(connection)), 3, "does not match the certificate");
}

TEST_F(ErrorsTest, ADamagedOrMissingConnectionFile) {
  ExpectOneLine(StatusWith("address = \"127.0.0.1:1\"\n"), 2, "has no token");
  ExpectOneLine(StatusWith("\naddress = 127.0.0.1:1\n"), 2, "line 2 is not valid TOML");
  server_->Signal(SIGTERM);
  ExpectOneLine(Client({"status"}), 3, "start ksztau-server");
}

TEST_F(ErrorsTest, AConnectionFileSavedOnWindowsWorks) {
  std::string windows = "\xEF\xBB\xBF";
  for (const char c : Slurp(Data("client.toml"))) windows += c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_EQ(StatusWith(windows).status, 0);
}

TEST_F(ErrorsTest, ABadParameter) {
  for (const auto& [words, reason] : std::vector<std::pair<Words, std::string>>{
           {{"simulate", "a", "--zbar", "-1"}, "zbar must be from 6 to 20, not -1"},
           {{"simulate", "a", "--zbar", "9:7"}, "reversed"},
           {{"simulate", "a", "--alpha", "nan"}, "alpha must be"},
           {{"simulate", "a", "--k0", "0,5"}, "--k0 takes a number"},
           {{"simulate", "a", "--seed", "-1"}, "--seed takes a whole number from 0 up"},
           {{"simulate", "a", "--grid", "64x32x16"}, "LOSxNxN"},
           {{"simulate", "a", "--maps-per-box", "0"}, "maps per box must be from 1 to the count"},
           {{"simulate", "a", "--preset", "huge"}, "quick, standard or full"},
           {{"simulate", "a", "--colour", "red"}, "\"--colour\" is not understood"},
           {{"simulate", "a\nb"}, "a name must be"},
           {{"simulate", "\xff"}, "UTF-8"},
           {{"train", "a"}, "--dataset is required"},
           {{"train", "a", "--dataset", "none"}, "there is no dataset \"none\""},
           {{"train", "a", "--dataset", "none", "--set", "epochs=0"}, "epochs must be"},
           {{"evaluate", "none"}, "there is no model \"none\""},
           {{"job", "watch", "7"}, "there is no job 7"},
           {{"simulat"}, "\"simulat\" is not understood"}}) {
    ExpectOneLine(Client(words), 2, reason);
  }
  EXPECT_THAT(Json({"job", "list"})["jobs"], testing::IsEmpty());
}

TEST_F(ErrorsTest, AMissingFile) {
  ExpectOneLine(Client({"predict", File("absent.h5")}), 2,
                File("absent.h5") + ": No such file or directory");
}

TEST_F(ErrorsTest, ASecondServerOnTheSameFolderOrPort) {
  ExpectOneLine(Process("ksztau-server", {"--data", Data(), "--listen", "127.0.0.1:0"}).Wait(), 1,
                "another ksztau-server is using");
  const std::string address = ReadConnection(Data("client.toml")).address;
  ExpectOneLine(Process("ksztau-server", {"--data", File("other"), "--listen", address}).Wait(), 1,
                "cannot listen on " + address);
  EXPECT_EQ(Json({"status"})["cores"], 2);
}

TEST_F(ErrorsTest, AGpuThatIsNotThere) {
  ExpectOneLine(Process("ksztau-server", {"--data", File("other"), "--device", "cuda:99"}).Wait(),
                1, "cannot use cuda:99: ");
  EXPECT_FALSE(fs::exists(File("other")));
}

TEST_F(ErrorsTest, TheServerLeavesSomeoneElsesFolderAlone) {
  fs::create_directories(File("project/attempts"));
  ExpectOneLine(
      Process("ksztau-server", {"--data", File("project"), "--listen", "127.0.0.1:0"}).Wait(), 1,
      "is not a ksztau data folder");
  EXPECT_TRUE(fs::exists(File("project/attempts")));
}

TEST_F(ErrorsTest, TheServerDoesNotStartOnADamagedFolder) {
  Json({"simulate", "maps", "--grid", "32", "--count", "1"});
  EXPECT_EQ(server_->Signal(SIGTERM).status, 0);
  const auto start = [&] {
    return Process("ksztau-server", {"--data", Data(), "--listen", "127.0.0.1:0"}).Wait();
  };
  Spill(Data("ksztau.db"), "not a database");
  ExpectOneLine(start(), 1, "cannot use " + Data("ksztau.db"));
  fs::remove(Data("ksztau.db"));
  ExpectOneLine(start(), 1, "has no record of " + Data("datasets/1"));
  Spill(Data("server.key"), "not a key");
  ExpectOneLine(start(), 1, "delete it to get a new pair");
}

TEST_F(ErrorsTest, SecretsAreForTheOwnerAlone) {
  for (const char* name : {"", "client.toml", "token", "server.key", "ksztau.db"}) {
    EXPECT_EQ(fs::status(Data(name)).permissions() & ~fs::perms::owner_all, fs::perms::none)
        << name;
  }
}

}  // namespace
}  // namespace ksztau
