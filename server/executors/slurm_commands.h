#pragma once

// Slurm's programs. Each call can take minutes, and throws std::runtime_error with what the program
// said if it fails, or once `stop` is requested.

#include <filesystem>
#include <map>
#include <stop_token>
#include <string>

#include "server/executors/slurm_settings.h"
#include "server/jobs/machine.h"

namespace ksztau::server::slurm {

bool IsInstalled();

// Element I runs the worker in `folder`/I. The array has the folder's name. Returns Slurm's id.
// After a failure the array may exist all the same.
std::string Submit(const std::filesystem::path& folder, size_t elements, Resources share,
                   const SlurmSettings& settings, const std::stop_token& stop);

void Cancel(const std::string& name, const std::stop_token& stop);

struct Element {
  std::string state;   // Such as PENDING or TIMEOUT.
  std::string reason;  // Why it waits.

  bool HasEnded() const;
};
using Elements = std::map<size_t, Element>;

// This user's arrays by name. Slurm forgets an element some minutes after its end.
std::map<std::string, Elements> List(const std::stop_token& stop);

}  // namespace ksztau::server::slurm
