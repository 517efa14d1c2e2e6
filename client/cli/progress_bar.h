#pragma once

#include <string>

#include "ksztau/v1/job.pb.h"

namespace ksztau::client {

// Progress on standard error. On a terminal it is one line that redraws itself and is gone at the
// end. Elsewhere it is a plain line at each quarter.
class ProgressBar {
 public:
  explicit ProgressBar(std::string label);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void ShowQueued();
  void Show(const v1::Progress& progress);
  // For transfers, which are short: on a terminal only.
  void Show(int64_t done, int64_t total, const char* unit);

 private:
  void Draw(const std::string& state);

  std::string label_;
  bool terminal_;
  int64_t last_quarter_ = 0;
  std::string last_activity_;
};

}  // namespace ksztau::client
