#include "server/jobs/attempt.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "core/io/files.h"
#include "server/store/records.h"

namespace ksztau::server {

Attempt::Scratch::Scratch(AttemptFolder attempt, const worker::Assignment& assignment)
    : folder(std::move(attempt)) {
  std::filesystem::remove_all(folder.root);
  std::filesystem::create_directories(folder.root);
  WriteFile(folder.Assignment(), ToRecord(assignment));
}

Attempt::Scratch::~Scratch() {
  std::error_code cleared_at_next_start;
  std::filesystem::remove_all(folder.root, cleared_at_next_start);
}

Attempt::Attempt(const std::filesystem::path& program, AttemptFolder folder,
                 const worker::Assignment& assignment)
    : scratch_(std::move(folder), assignment), worker_(program, scratch_.folder) {}

std::optional<WorkerExit> Attempt::Poll() {
  // In this order, the last reports are in by the time that the exit is.
  std::optional<WorkerExit> exit = worker_.Poll();
  ReadReports();
  return exit;
}

void Attempt::ReadReports() {
  std::ifstream reports(scratch_.folder.Reports());
  reports.seekg(reports_read_);
  // A line that runs into the end of the file is still being written.
  for (std::string line; std::getline(reports, line) && !reports.eof();) {
    reports_read_ += std::ssize(line) + 1;
    const auto report = FromRecord<worker::Report>(line);
    items_done_ = std::max(items_done_, report.items_done());
    if (report.has_epoch()) epochs_.push_back(report.epoch());
    if (report.has_error()) error_ = report.error();
  }
}

std::string Attempt::LogTail(size_t bytes) const {
  const std::string log = ReadFile(scratch_.folder.Log());
  // Escaping also makes it valid UTF-8, as the API's strings must be.
  return log.empty() ? ""
                     : fmt::format("{:?}", log.substr(log.size() - std::min(log.size(), bytes)));
}

}  // namespace ksztau::server
