#include "client/cli/progress_bar.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace ksztau::client {
namespace {

constexpr int64_t kBarWidth = 24;

std::string FormatDuration(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
  if (seconds < 6000) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

ProgressBar::ProgressBar(std::string label)
    : label_(std::move(label)), terminal_(isatty(STDERR_FILENO) == 1) {}

ProgressBar::~ProgressBar() {
  if (terminal_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::ShowQueued() {
  constexpr const char* kState = "waiting for earlier jobs";
  if (terminal_) {
    Draw(kState);
  } else {
    fmt::println(stderr, "{}: {}", label_, kState);
  }
}

void ProgressBar::Show(const v1::Progress& progress) {
  const int64_t total = std::max<int64_t>(progress.total(), 1);
  const int64_t done = std::clamp<int64_t>(progress.done(), 0, total);
  std::string state = fmt::format("{}/{} {}", done, progress.total(), progress.unit());
  if (progress.has_activity()) {
    state = progress.activity();
  } else if (done < total && progress.has_seconds_left()) {
    state += ", " + FormatDuration(progress.seconds_left()) + " left";
  }
  if (terminal_) {
    Draw(fmt::format("[{:<{}}] {}", std::string(kBarWidth * done / total, '#'), kBarWidth, state));
  } else if (progress.has_activity()) {
    if (state != std::exchange(last_activity_, state))
      fmt::println(stderr, "{}: {}", label_, state);
  } else if (const int64_t quarter = 4 * done / total; quarter > last_quarter_ && done < total) {
    last_quarter_ = quarter;
    fmt::println(stderr, "{}: {}", label_, state);
  }
}

void ProgressBar::Show(int64_t done, int64_t total, const char* unit) {
  if (!terminal_) return;
  v1::Progress progress;
  progress.set_done(done);
  progress.set_total(total);
  progress.set_unit(unit);
  Show(progress);
}

// Wrapping is turned off meanwhile, since a line that wraps cannot be redrawn.
void ProgressBar::Draw(const std::string& state) {
  fmt::print(stderr, "\r\033[?7l{} {}\033[K\033[?7h", label_, state);
}

}  // namespace ksztau::client
