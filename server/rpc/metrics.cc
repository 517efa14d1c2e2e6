#include "server/rpc/metrics.h"

#include <absl/status/status.h>
#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <spdlog/spdlog.h>

#include <chrono>

namespace ksztau::server {
namespace {

namespace hooks = grpc::experimental;

// Its gauges are read when they are asked for.
class Registry final : public prometheus::Registry {
 public:
  Registry(const DataFolder& folder, Store& store, Predictor& predictor)
      : folder_(&folder), store_(&store), predictor_(&predictor) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    std::vector<prometheus::MetricFamily> families = prometheus::Registry::Collect();
    const auto gauge = [&](const char* name, const char* help, auto value) {
      prometheus::ClientMetric metric;
      metric.gauge.value = static_cast<double>(value);
      families.push_back(
          {.name = name, .help = help, .type = prometheus::MetricType::Gauge, .metric = {metric}});
    };
    gauge("ksztau_waiting_predictions", "Calls that wait for a model", predictor_->Waiting());
    gauge("ksztau_resident_model_bytes", "Estimated memory of loaded models",
          predictor_->ResidentBytes());
    try {
      const StoreCounts counts = store_->Counts();
      gauge("ksztau_queued_jobs", "Jobs that wait", counts.queued_jobs);
      gauge("ksztau_running_jobs", "Jobs that run", counts.running_jobs);
      gauge("ksztau_datasets", "Stored datasets", counts.datasets);
      gauge("ksztau_models", "Stored versions of models", counts.models);
      gauge("ksztau_free_disk_bytes", "Room for the data folder", folder_->FreeBytes());
    } catch (const std::exception& error) {
      spdlog::error("some metrics are missing: {}", error.what());
    }
    return families;
  }

  void Count(std::string_view path, grpc::StatusCode code, double seconds) {
    const std::string method(path.substr(path.rfind('/') + 1));
    calls_
        .Add({{"method", method},
              {"code", absl::StatusCodeToString(static_cast<absl::StatusCode>(code))}})
        .Increment();
    seconds_
        .Add({{"method", method}},
             std::vector{0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0})
        .Observe(seconds);
  }

 private:
  const DataFolder* folder_;
  Store* store_;
  Predictor* predictor_;
  prometheus::Family<prometheus::Counter>& calls_ =
      prometheus::BuildCounter()
          .Name("ksztau_calls_total")
          .Help("Calls with a valid token that have ended")
          .Register(*this);
  prometheus::Family<prometheus::Histogram>& seconds_ = prometheus::BuildHistogram()
                                                            .Name("ksztau_call_seconds")
                                                            .Help("How long they took")
                                                            .Register(*this);
};

class CallTimer final : public hooks::Interceptor {
 public:
  CallTimer(Registry& registry, std::string path) : registry_(&registry), path_(std::move(path)) {}

  void Intercept(hooks::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(hooks::InterceptionHookPoints::PRE_SEND_STATUS)) {
      const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start_;
      registry_->Count(path_, batch->GetSendStatus().error_code(), spent.count());
    }
    batch->Proceed();
  }

 private:
  Registry* registry_;
  std::string path_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

class Metrics final : public hooks::ServerInterceptorFactoryInterface {
 public:
  Metrics(const std::string& address, std::shared_ptr<Registry> registry)
      : registry_(std::move(registry)), exposer_(address) {
    exposer_.RegisterCollectable(registry_);
    spdlog::info("metrics are at port {}, under /metrics", exposer_.GetListeningPorts().at(0));
  }

  hooks::Interceptor* CreateServerInterceptor(hooks::ServerRpcInfo* call) override {
    return new CallTimer(*registry_, call->method() != nullptr ? call->method() : "");
  }

 private:
  std::shared_ptr<Registry> registry_;
  prometheus::Exposer exposer_;
};

}  // namespace

std::unique_ptr<hooks::ServerInterceptorFactoryInterface> ServeMetrics(const std::string& address,
                                                                       const DataFolder& folder,
                                                                       Store& store,
                                                                       Predictor& predictor) {
  try {
    return std::make_unique<Metrics>(address, std::make_shared<Registry>(folder, store, predictor));
  } catch (const std::exception&) {
    throw std::runtime_error(fmt::format(
        "cannot serve metrics on {}: the port may be in use, or the host not this machine",
        address));
  }
}

}  // namespace ksztau::server
