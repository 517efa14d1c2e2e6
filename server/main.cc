#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "core/base/version.h"
#include "core/io/files.h"
#include "proto/connection.h"
#include "server/rpc/listener.h"
#include "server/rpc/service.h"

namespace ksztau::server {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kShutdownPatience{5};
// More threads than this make one small prediction slower.
constexpr int kMaxServingThreads = 4;

struct Options {
  std::string data = DefaultDataFolder();
  std::string listen = "127.0.0.1:7450";
  std::string advertise;
  std::string device = "auto";
  Resources machine = MachineResources();
};

// Port 0 stands for the port that the server gets.
Address AdvertisedAddress(const Options& options) {
  if (!options.advertise.empty()) return Address::Parse(options.advertise);
  Address address = Address::Parse(options.listen);
  if (address.host == "0.0.0.0" || address.host == "[::]") {
    utsname system{};
    uname(&system);
    address.host = system.nodename;
  }
  return address;
}

// Threads inherit the mask, so this comes before any is started.
sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  // Waiting for it would undo nohup.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

void Serve(const Options& options) {
  const sigset_t stop_signals = BlockStopSignals();
  const Address listen = Address::Parse(options.listen);
  Address advertised = AdvertisedAddress(options);
  const Device device = ChooseDevice(options.device, SurveyGpus);

  const DataFolder folder(options.data);
  umask(S_IRWXG | S_IRWXO);  // Workers inherit it.
  folder.Prepare();
  const FolderLock lock(folder.Lock(), "ksztau-server");
  // The file's presence tells scripts that the server is ready.
  const fs::path connection_file = folder.ClientFile();
  fs::remove(connection_file);

  const Identity identity = LoadOrMakeIdentity(folder);
  Store store(folder.Database());
  folder.RequireNoResultsAfter(store.LastJobId());
  Scheduler scheduler(
      {.store = &store,
       .folder = &folder,
       .worker_program = fs::read_symlink("/proc/self/exe").replace_filename("ksztau-worker"),
       .machine = options.machine,
       .device = device});
  // A server that held an exclusive GPU would lock its own workers out.
  Predictor predictor(std::min(options.machine.cores, kMaxServingThreads),
                      device.is_exclusive ? Device{} : device);
  Service service(folder, store, scheduler, predictor);
  const Listener listener = Listen(listen, identity, service);

  if (advertised.port == 0) advertised.port = listener.port;
  PublishContents(connection_file, ToToml({.address = advertised.ToString(),
                                           .token = identity.token,
                                           .certificate = identity.certificate}));
  spdlog::info("ksztau {} serves on {}:{} with the device {}; clients connect with {}",
               CodeVersion(), listen.host, listener.port, device.name, connection_file.string());

  int signal = 0;
  sigwait(&stop_signals, &signal);
  spdlog::info("stopping; unfinished jobs go on at the next start");
  fs::remove(connection_file);
  service.EndWatches();
  listener.server->Shutdown(std::chrono::system_clock::now() + kShutdownPatience);
}

int Main(int argc, char** argv) {
  Options options;
  CLI::App app("Simulates kSZ maps, trains models and infers τ for the ksztau client.",
               "ksztau-server");
  app.set_version_flag("--version", CodeVersion());
  app.add_option("--data", options.data,
                 "Folder for the database, datasets, models and client.toml")
      ->type_name("DIR")
      ->capture_default_str();
  app.add_option("--listen", options.listen, "Where to listen; port 0 picks a free one")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  app.add_option("--advertise", options.advertise,
                 "The address to write into client.toml, if it differs")
      ->type_name("HOST:PORT");
  app.add_option("--device", options.device,
                 "Where jobs and models run; auto takes a GPU if there is one")
      ->type_name("auto|cpu|cuda:N")
      ->capture_default_str();
  app.add_option("--cores", options.machine.cores, "How many cores jobs may use")
      ->check(CLI::Range(1, 4096).description(""))
      ->type_name("N")
      ->capture_default_str();
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ExtrasError&) {
    throw std::runtime_error(
        fmt::format("{:?} is not understood; see --help", app.remaining().front()));
  }
  SilenceGrpcLog();
  spdlog::set_default_logger(spdlog::stderr_color_mt("ksztau"));
  spdlog::set_pattern("%Y-%m-%d %T %^%l%$ %v");
  Serve(options);
  return 0;
}

}  // namespace
}  // namespace ksztau::server

int main(int argc, char** argv) {
  try {
    return ksztau::server::Main(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ksztau-server: %s\n", error.what());
    return 1;
  }
}
