#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <csignal>

#include "core/base/version.h"
#include "core/io/files.h"
#include "server/options.h"
#include "server/rpc/listener.h"
#include "server/rpc/metrics.h"
#include "server/rpc/service.h"
#include "server/shared/builtin_model.h"

namespace ksztau::server {
namespace {

namespace fs = std::filesystem;

// More threads than this make one small prediction slower.
constexpr int kMaxServingThreads = 4;

// The share of the memory that loaded models may take.
constexpr int64_t kResidentDivisor = 8;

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
sigset_t BlockSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGUSR1);
  // Waiting for it would undo nohup.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

void RotateToken(const DataFolder& folder, Listener& listener, Connection& connection) {
  try {
    connection.token = MakeToken(folder);
    listener.ReplaceToken(connection.token);
    PublishContents(folder.ClientFile(), ToToml(connection));
    spdlog::info("the token has changed; clients need the new {}", folder.ClientFile().string());
  } catch (const std::exception& error) {
    spdlog::error("cannot change the token: {}", error.what());
  }
}

void Serve(const Options& options) {
  const sigset_t signals = BlockSignals();
  const Address listen = Address::Parse(options.listen);
  Address advertised = AdvertisedAddress(options);
  const Device device = ChooseDevice(options.device, SurveyGpus);

  const DataFolder folder(options.data);
  umask(S_IRWXG | S_IRWXO);  // Workers inherit it.
  folder.Prepare();
  const FolderLock lock(folder.Lock(), "ksztau-server");
  std::optional<SpareSpace> spare(folder);
  // The file's presence tells scripts that the server is ready.
  const fs::path connection_file = folder.ClientFile();
  fs::remove(connection_file);

  const Identity identity = LoadOrMakeIdentity(folder, options.own);
  Store store(folder.Database(), DescribeBuiltinModel());
  folder.RequireNoResultsAfter(store.LastJobId());
  Scheduler scheduler(
      {.store = &store,
       .folder = &folder,
       .worker_program = fs::read_symlink("/proc/self/exe").replace_filename("ksztau-worker"),
       .machine = options.machine,
       .device = device},
      options.slurm);
  // A server that held an exclusive GPU would lock its own workers out.
  Predictor predictor(std::min(options.machine.cores, kMaxServingThreads),
                      device.is_exclusive ? Device{} : device,
                      options.machine.memory_bytes / kResidentDivisor);
  Service service(folder, store, scheduler, predictor);
  Listener::Interceptors interceptors;
  if (!options.metrics.empty()) {
    interceptors.push_back(
        ServeMetrics(Address::Parse(options.metrics).ToString(), folder, store, predictor));
  }
  Listener listener(listen, identity, service, std::move(interceptors));

  if (advertised.port == 0) advertised.port = listener.port();
  Connection connection{.address = advertised.ToString(),
                        .token = identity.token,
                        .certificate = identity.trusted,
                        .server_name = identity.name};
  PublishContents(connection_file, ToToml(connection));
  spare.reset();
  spdlog::info("ksztau {} serves on {}:{} with the device {}; clients connect with {}",
               CodeVersion(), listen.host, listener.port(), device.name, connection_file.string());

  for (int signal = 0; sigwait(&signals, &signal) == 0 && signal == SIGUSR1;)
    RotateToken(folder, listener, connection);
  spdlog::info("stopping; unfinished jobs go on at the next start");
  fs::remove(connection_file);
  service.EndWatches();
  listener.Stop();
}

int Main(int argc, char** argv) {
  const std::optional<Options> options = ParseOptions(argc, argv);
  if (!options) return 0;
  SilenceGrpcLog();
  spdlog::set_default_logger(spdlog::stderr_color_mt("ksztau"));
  spdlog::set_pattern("%Y-%m-%d %T %^%l%$ %v");
  Serve(*options);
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
