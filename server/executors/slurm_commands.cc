#include "server/executors/slurm_commands.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <thread>

#include "core/base/numeric.h"
#include "core/io/files.h"
#include "server/executors/child_process.h"

namespace ksztau::server::slurm {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::minutes kPatience{5};
constexpr std::chrono::milliseconds kPause{10};
constexpr size_t kMaxMessageBytes = 600;

// The paths are arguments, so they stay text. If the folder has gone, the element ends at once.
constexpr std::string_view kScript = R"sh(#!/bin/sh
umask 077
exec "$1" "$2/$SLURM_ARRAY_TASK_ID" >>"$2/$SLURM_ARRAY_TASK_ID/log.txt" 2>&1
)sh";

// It is in memory, so that a full disk does not stop a cancel.
class Capture {
 public:
  Capture() : file_(Descriptor::InMemory()) {}
  int descriptor() const { return file_.get(); }
  std::string Text() const { return ReadFile(fmt::format("/proc/self/fd/{}", file_.get())); }

 private:
  Descriptor file_;
};

// Without the user's defaults that would hide our jobs, or keep a program from returning.
std::vector<char*> Environment() {
  std::vector<char*> kept;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!text.starts_with("SQUEUE_") && !text.starts_with("SCANCEL_") &&
        !text.starts_with("SBATCH_WAIT=")) {
      kept.push_back(*entry);
    }
  }
  kept.push_back(nullptr);
  return kept;
}

std::string Run(const std::vector<std::string>& words, const std::stop_token& stop) {
  const Capture output;
  const Capture errors;
  ChildProcess process(words, output.descriptor(), errors.descriptor(), Environment().data());
  const auto end = std::chrono::steady_clock::now() + kPatience;
  std::optional<int> status = process.Poll();
  for (; !status; status = process.Poll()) {
    if (stop.stop_requested() || std::chrono::steady_clock::now() > end) {
      throw std::runtime_error(words[0] + " did not answer");
    }
    std::this_thread::sleep_for(kPause);
  }
  if (*status == 0) return output.Text();
  const std::string said = absl::StrReplaceAll(absl::StripAsciiWhitespace(errors.Text()),
                                               {{words[0] + ": error: ", ""}, {"\n", "; "}});
  // Escaping also makes it valid UTF-8, as the API's strings must be.
  throw std::runtime_error(
      said.empty() ? fmt::format("{} {}", words[0], DescribeExit(*status))
                   : fmt::format("{} said {:?}", words[0], said.substr(0, kMaxMessageBytes)));
}

std::string OwnJobs() { return fmt::format("--user={}", getuid()); }

}  // namespace

bool IsInstalled() {
  const char* path = std::getenv("PATH");
  const std::vector<std::string> folders = absl::StrSplit(path != nullptr ? path : "", ':');
  return std::ranges::any_of(folders, [](const fs::path& folder) {
    return access((folder / "sbatch").c_str(), X_OK) == 0;
  });
}

std::string Submit(const fs::path& folder, size_t elements, Resources share,
                   const SlurmSettings& settings, const std::stop_token& stop) {
  std::vector<std::string> words = {"sbatch", "--nodes=1", "--ntasks=1", "--requeue",
                                    fmt::format("--cpus-per-task={}", share.cores)};
  // sbatch takes only one way of asking for memory.
  if (std::ranges::none_of(settings.options,
                           [](const auto& option) { return option.starts_with("--mem-per-"); })) {
    words.push_back(fmt::format("--mem={}M", CeilDiv(share.memory_bytes, int64_t{1} << 20)));
  }
  for (const auto& [option, value] : {std::pair{"--partition=", settings.partition},
                                      {"--account=", settings.account},
                                      {"--time=", settings.time},
                                      {"--gres=gpu:", share.gpus > 0 ? settings.gpus : ""}}) {
    if (!value.empty()) words.push_back(option + value);
  }
  // Of two options the later one counts, so the user's override those above but not those below.
  words.insert(words.end(), settings.options.begin(), settings.options.end());
  WriteFile(folder / "run.sh", kScript);
  words.insert(words.end(), {"--parsable", "--job-name=" + folder.filename().string(),
                             fmt::format("--array=0-{}", elements - 1), "--chdir=/",
                             "--output=/dev/null", folder / "run.sh", settings.worker, folder});
  // A site's wrapper may print lines before it, and a federation adds the cluster after it.
  const std::string answer(absl::StripAsciiWhitespace(Run(words, stop)));
  const std::string line = answer.substr(answer.rfind('\n') + 1);
  return line.substr(0, line.find_first_not_of("0123456789"));
}

void Cancel(const std::string& name, const std::stop_token& stop) {
  Run({"scancel", OwnJobs(), "--name=" + name}, stop);
}

bool Element::HasEnded() const {
  constexpr std::array kEnded =
      std::to_array<std::string_view>({"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED",
                                       "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"});
  return std::ranges::find(kEnded, state) != kEnded.end();
}

std::map<std::string, Elements> List(const std::stop_token& stop) {
  const std::string listing = Run({"squeue", OwnJobs(), "--all", "--array", "--states=all",
                                   "--noheader", "--format=%j|%K|%T|%r"},
                                  stop);
  std::map<std::string, Elements> arrays;
  for (const std::string_view line : absl::StrSplit(listing, '\n')) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits('|', 3));
    size_t index = 0;
    if (fields.size() != 4 || !absl::SimpleAtoi(fields[1], &index)) continue;
    std::string reason = fields[3];
    std::erase_if(reason, [](char letter) { return !absl::ascii_isprint(letter); });
    // Where a requeued element is listed twice, the living one counts.
    const Element element{.state = fields[2], .reason = reason};
    Element& kept = arrays[fields[0]].try_emplace(index, element).first->second;
    if (kept.HasEnded()) kept = element;
  }
  return arrays;
}

}  // namespace ksztau::server::slurm
