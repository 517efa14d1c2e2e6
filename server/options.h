#pragma once

#include <optional>
#include <string>

#include "proto/connection.h"
#include "server/executors/slurm_settings.h"
#include "server/jobs/machine.h"
#include "server/rpc/identity.h"

namespace ksztau::server {

struct Options {
  std::string data = DefaultDataFolder();
  std::string listen = "127.0.0.1:7450";
  std::string advertise;
  std::string metrics;
  std::string device = "auto";
  OwnCertificate own;
  Resources machine = MachineResources();
  SlurmSettings slurm;
};

// From the command line and its --config file. Empty once help or the version has been printed.
std::optional<Options> ParseOptions(int argc, char** argv);

}  // namespace ksztau::server
