#include "server/options.h"

#include <toml++/toml.h>

#include <CLI/CLI.hpp>

#include "core/base/error.h"
#include "core/base/version.h"

namespace ksztau::server {
namespace {

namespace fs = std::filesystem;

void AddOptions(CLI::App& app, Options& options) {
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
  app.add_option_function<double>(
         "--memory-gib",
         [&](double gib) { options.machine.memory_bytes = std::llround(gib * 0x1p30); },
         "How much memory jobs may use; by default all that the server may")
      ->check(CLI::Range(0.25, 1e6).description(""))
      ->type_name("GIB");
  app.add_option("--metrics", options.metrics,
                 "Serve Prometheus metrics here, without TLS or token")
      ->type_name("HOST:PORT");
  app.add_option("--certificate", options.own.certificate_file,
                 "Your own TLS certificate and its chain, as PEM")
      ->type_name("FILE");
  app.add_option("--key", options.own.key_file, "Its private key")->type_name("FILE");
}

// Each key is an option that the command line may still override.
void ApplyConfig(const fs::path& file, CLI::App& app) {
  Require(fs::is_regular_file(file), "there is no file {}", file.string());
  toml::table table;
  try {
    table = toml::parse_file(file.string());
  } catch (const toml::parse_error& error) {
    throw InvalidInput(fmt::format("{}: line {}: {}", file.string(), error.source().begin.line,
                                   error.description()));
  }
  for (const auto& [key, node] : table) {
    std::string name(key.str());
    std::ranges::replace(name, '_', '-');
    CLI::Option* option = app.get_option_no_throw("--" + name);
    Require(option != nullptr && option->get_expected_min() == 1 && name != "config",
            "{}: there is no setting {:?}", file.string(), key.str());
    Require(node.is_string() || node.is_number(), "{}: {} must be text or a number", file.string(),
            key.str());
    if (!option->empty()) continue;
    std::string value = node.is_string() ? node.value_or("") : fmt::to_string(node.value_or(0.0));
    if (name == "data" || name == "certificate" || name == "key") {
      Require(!value.empty() && !value.starts_with('~'), "{}: write out the path of {}",
              file.string(), name);
      value = file.parent_path() / value;
    }
    option->add_result(value)->run_callback();
  }
}

}  // namespace

std::optional<Options> ParseOptions(int argc, char** argv) {
  Options options;
  std::string config;
  CLI::App app("Simulates kSZ maps, trains models and infers τ for the ksztau client.",
               "ksztau-server");
  AddOptions(app, options);
  app.add_option("--config", config, "A TOML file of these options, such as: cores = 8")
      ->type_name("FILE");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    app.exit(help);
    return std::nullopt;
  } catch (const CLI::ExtrasError&) {
    throw InvalidInput(fmt::format("{:?} is not understood; see --help", app.remaining().front()));
  }
  if (!config.empty()) ApplyConfig(config, app);
  Require(options.own.certificate_file.empty() == options.own.key_file.empty(),
          "--certificate and --key go together");
  return options;
}

}  // namespace ksztau::server
