#include "server/options.h"

#include <absl/strings/str_replace.h>
#include <toml++/toml.h>

#include <CLI/CLI.hpp>

#include "core/base/error.h"
#include "core/base/version.h"

namespace ksztau::server {
namespace {

namespace fs = std::filesystem;

CLI::Option* AddGib(CLI::App& app, const char* name, int64_t& bytes, const char* help) {
  return app
      .add_option_function<double>(
          name, [&](double gib) { bytes = std::llround(gib * 0x1p30); }, help)
      ->check(CLI::Range(0.25, 1e6).description(""))
      ->type_name("GIB");
}

void AddSlurmOptions(CLI::App& app, SlurmSettings& slurm) {
  app.option_defaults()->group("For jobs with --executor slurm");
  app.add_option("--slurm-partition", slurm.partition, "As sbatch takes it")->type_name("NAME");
  app.add_option("--slurm-account", slurm.account, "As sbatch takes it")->type_name("NAME");
  app.add_option("--slurm-time", slurm.time, "The limit of each task, as sbatch takes it")
      ->type_name("TIME");
  app.add_option_function<std::string>(
         "--slurm-gpus",
         [&](const std::string& text) {
           Require(text == "0" || text == "1" || text.ends_with(":1"),
                   "a task uses one GPU, so --slurm-gpus is 0, 1 or TYPE:1, not {:?}", text);
           slurm.gpus = text == "0" ? "" : text;
         },
         "Whether each task gets a GPU, and which")
      ->type_name("0|1|TYPE:1");
  AddGib(app, "--slurm-gpu-memory-gib", slurm.gpu_memory_bytes, "What that GPU has; by default 40");
  app.add_option("--slurm-cores", slurm.cores, "The most that a task gets")
      ->check(CLI::Range(1, 4096).description(""))
      ->type_name("N")
      ->capture_default_str();
  AddGib(app, "--slurm-memory-gib", slurm.memory_bytes,
         "Of each task; by default its estimate and a margin");
  app.add_option("--slurm-max-tasks", slurm.max_tasks, "The most tasks in Slurm's queue at once")
      ->check(CLI::Range(1, 100'000).description(""))
      ->type_name("N")
      ->capture_default_str();
  app.add_option_function<double>(
         "--slurm-poll-seconds",
         [&](double seconds) {
           slurm.poll = std::chrono::milliseconds(std::llround(1e3 * seconds));
         },
         "How often to run squeue; by default 10")
      ->check(CLI::Range(0.1, 3600.0).description(""))
      ->type_name("S");
  app.add_option("--slurm-worker", slurm.worker, "The nodes' ksztau-worker, or a wrapper for it")
      ->type_name("FILE");
  app.add_option("--slurm-options", slurm.options, "More for sbatch, as --slurm-options=--qos=long")
      ->check([](const std::string& text) {
        if (text.starts_with("--clusters"))
          return "squeue needs this too, so set SLURM_CLUSTERS instead";
        return text.starts_with("--") ? "" : "write each as --NAME=VALUE";
      })
      ->allow_extra_args(false)
      ->type_name("OPTION");
}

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
  AddGib(app, "--memory-gib", options.machine.memory_bytes,
         "How much memory jobs may use; by default all that the server may");
  app.add_option("--metrics", options.metrics,
                 "Serve Prometheus metrics here, without TLS or token")
      ->type_name("HOST:PORT");
  app.add_option("--certificate", options.own.certificate_file,
                 "Your own TLS certificate and its chain, as PEM")
      ->type_name("FILE");
  app.add_option("--key", options.own.key_file, "Its private key")->type_name("FILE");
}

std::string TextOf(const fs::path& file, const std::string& key, const toml::node& node) {
  Require(node.is_string() || node.is_number(), "{}: {} must be text or a number", file.string(),
          key);
  std::string text = node.is_string() ? node.value_or("") : fmt::to_string(node.value_or(0.0));
  if (key != "data" && key != "certificate" && key != "key" && key != "slurm.worker") return text;
  Require(!text.empty() && !text.starts_with('~'), "{}: write out the path of {}", file.string(),
          key);
  return file.parent_path() / text;
}

// Each key is an option that the command line may still override.
void ApplySetting(const fs::path& file, const std::string& key, const toml::node& node,
                  CLI::App& app) {
  CLI::Option* option =
      app.get_option_no_throw("--" + absl::StrReplaceAll(key, {{"_", "-"}, {".", "-"}}));
  Require(option != nullptr && option->get_expected_min() == 1 && key != "config",
          "{}: there is no setting {:?}", file.string(), key);
  if (!option->empty()) return;
  if (node.is_array() && option->get_expected_max() > 1) {
    for (const toml::node& item : *node.as_array()) option->add_result(TextOf(file, key, item));
  } else {
    option->add_result(TextOf(file, key, node));
  }
  if (!option->empty()) option->run_callback();
}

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
    if (key == "slurm" && node.is_table()) {
      for (const auto& [inner, value] : *node.as_table()) {
        ApplySetting(file, "slurm." + std::string(inner.str()), value, app);
      }
    } else {
      ApplySetting(file, std::string(key.str()), node, app);
    }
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
  AddSlurmOptions(app, options.slurm);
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
