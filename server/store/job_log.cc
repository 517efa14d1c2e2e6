#include "server/store/job_log.h"

#include <fmt/chrono.h>
#include <spdlog/spdlog.h>

#include <fstream>

#include "core/io/files.h"

namespace ksztau::server {

void NoteInJobLog(const DataFolder& folder, int64_t job_id, std::string_view text) {
  const std::filesystem::path path = folder.JobLog(job_id);
  std::error_code loses_the_line;
  std::filesystem::create_directory(path.parent_path(), loses_the_line);
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  std::ofstream(path, std::ios::app) << fmt::format("{:%FT%T}Z {}\n", now, text);
}

void LogJobEvent(const DataFolder& folder, int64_t job_id, std::string_view text) {
  spdlog::info("job {}: {}", job_id, text);
  NoteInJobLog(folder, job_id, text);
}

std::string ReadJobLog(const DataFolder& folder, int64_t job_id) {
  constexpr size_t kMaxBytes = size_t{1} << 20;
  const std::filesystem::path path = folder.JobLog(job_id);
  if (!std::filesystem::exists(path)) return "";
  std::string text = ReadFile(path);
  // Half a line could end in half a character.
  text.resize(text.rfind('\n') + 1);
  if (text.size() > kMaxBytes) text.erase(0, text.find('\n', text.size() - kMaxBytes) + 1);
  return text;
}

}  // namespace ksztau::server
