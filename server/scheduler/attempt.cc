#include "server/scheduler/attempt.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "core/io/files.h"
#include "server/shared/records.h"

namespace ksztau::server {

bool Attempt::Poll() {
  if (!worker_->TakeTurn()) return false;
  // In this order, the last reports are in by the time that the exit is.
  loss_ = worker_->Poll();
  ReadReports();
  if (!done_ && !error_ && !loss_) return false;
  if (done_ || error_) worker_->MarkEnding();
  // The output appears whole, so it counts even if the worker died before it could say so.
  if (error_) {
    loss_ = {.description = "failed"};
  } else if (std::filesystem::exists(Output())) {
    loss_.reset();
  } else if (done_) {
    // An earlier server moved it, and died before it could record that.
    loss_ = {.blameless = true, .description = "left no output"};
  }
  return true;
}

void Attempt::ReadReports() {
  std::ifstream reports(worker_->folder().Reports());
  reports.seekg(reports_read_);
  // A line that runs into the end of the file is still being written.
  for (std::string line; std::getline(reports, line) && !reports.eof();) {
    reports_read_ += std::ssize(line) + 1;
    worker::Report report;
    try {
      ParsePartOfRecord(line, report);
    } catch (const std::runtime_error&) {
      continue;  // A node went down while it wrote this, and the task was requeued.
    }
    has_begun_ = true;
    done_ |= report.done();
    error_is_certain_ |= report.error_is_certain();
    items_done_ = std::max(items_done_, report.items_done());
    if (report.has_begun_on()) starts_.push_back(report.begun_on());
    if (report.has_epoch()) epochs_.push_back(report.epoch());
    if (report.has_error()) error_ = report.error();
  }
}

std::string Attempt::LogTail(size_t bytes) const {
  const std::string log = ReadFile(worker_->folder().Log());
  // Escaping also makes it valid UTF-8, as the API's strings must be.
  return log.empty() ? ""
                     : fmt::format("{:?}", log.substr(log.size() - std::min(log.size(), bytes)));
}

}  // namespace ksztau::server
